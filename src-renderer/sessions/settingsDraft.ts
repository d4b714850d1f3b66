import type { Companion, Settings } from '../../src-main/model/settings.ts';

export interface ServiceDraft {
  /** Tells rows apart while their names are edited. */
  key: number;
  name: string;
  command: string;
  port: string;
  cwd: string;
  frontend: boolean;
  /** The service as it was given, for the options that the form has no control for. */
  given?: Settings['services'][string];
}

export interface CompanionDraft {
  key: number;
  name: string;
  image: string;
  port: string;
  env: string;
  given?: Companion;
}

/** Settings as the form holds them: text, which may not be valid yet. */
export interface SettingsDraft
  extends Omit<
    Settings,
    'image' | 'services' | 'ports' | 'env' | 'copy' | 'companions' | 'memory' | 'private'
  > {
  image: string;
  services: ServiceDraft[];
  ports: string;
  env: string;
  copy: string;
  companions: CompanionDraft[];
  memory: string;
  private: string;
}

export type DraftErrors = Partial<Record<keyof Settings, string>>;

/** A value that would not survive as a plain line is written as a JSON string. */
const writeValue = (value: string) =>
  /^["\s]|\s$|[\r\n\u2028\u2029]/.test(value) ? JSON.stringify(value) : value;

const writeEnv = (env: Settings['env'] = {}) =>
  Object.entries(env)
    .map(([name, value]) => `${name}=${writeValue(value)}`)
    .join('\n');

function readValue(text: string): string {
  try {
    return text.startsWith('"') ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

const lines = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);

export function toDraft(settings: Settings): SettingsDraft {
  return {
    ...settings,
    image: settings.image ?? '',
    services: Object.entries(settings.services).map(([name, given], key) => {
      const { command, port, cwd = '', frontend = false } = given;
      return { key, name, command, port: String(port ?? ''), cwd, frontend, given };
    }),
    ports: settings.ports.join(', '),
    env: writeEnv(settings.env),
    companions: Object.entries(settings.companions).map(([name, given], key) => {
      return {
        key,
        name,
        image: given.image,
        port: String(given.port ?? ''),
        env: writeEnv(given.env),
        given,
      };
    }),
    memory: String(settings.memory ?? ''),
    private: settings.private.join('\n'),
    copy: settings.copy.join('\n'),
  };
}

export function fromDraft(draft: SettingsDraft): { settings: Settings; errors: DraftErrors } {
  const errors: DraftErrors = {};
  const readPort = (text: string, field: keyof Settings) => {
    const port = /^\d+$/.test(text) ? Number(text) : 0;
    if (port < 1 || port > 65535)
      errors[field] = `"${text}" is not a port. A port is a whole number from 1 to 65535.`;
    return port;
  };

  const services = new Map<string, Settings['services'][string]>();
  for (const row of draft.services) {
    const [name, command, port, cwd] = [row.name.trim(), row.command.trim(), row.port.trim(), row.cwd.trim()];
    if (!name && !command) continue;
    if (!name || !command) errors.services = 'Each service needs a name and a command.';
    if (services.has(name)) errors.services = `Two services are named "${name}".`;
    const { port: _port, cwd: _cwd, frontend: _frontend, ...others } = row.given ?? {};
    services.set(name, {
      ...others,
      command,
      ...(port && { port: readPort(port, 'services') }),
      ...(cwd && { cwd }),
      ...((row.frontend || row.given?.frontend === false) && { frontend: row.frontend }),
    });
  }

  const readEnv = (text: string, field: keyof Settings) =>
    Object.fromEntries(
      lines(text).flatMap((line) => {
        if (line.startsWith('#')) return [];
        const [, name, value = ''] = /^(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(.*)$/s.exec(line) ?? [];
        if (!name) errors[field] = `"${line}" is not NAME=value.`;
        return name ? [[name, readValue(value)]] : [];
      }),
    );

  const companions = new Map<string, Companion>();
  for (const row of draft.companions) {
    const [name, image, port] = [row.name.trim(), row.image.trim(), row.port.trim()];
    if (!name && !image) continue;
    if (!name || !image) errors.companions = 'Each companion needs a name and an image.';
    if (companions.has(name) || services.has(name)) errors.companions = `The name "${name}" is used twice.`;
    const { port: _port, ...others } = row.given ?? {};
    companions.set(name, {
      ...others,
      image,
      ...(port && { port: readPort(port, 'companions') }),
      ...((row.env.trim() || row.given?.env) && { env: readEnv(row.env, 'companions') }),
    });
  }

  const memory = draft.memory.trim() ? Number(draft.memory.replace(',', '.').replace(/ ?gb? *$/i, '')) : null;
  if (memory !== null && !(memory >= 0.1 && memory <= 1024))
    errors.memory = 'Memory is a number of GB from 0.1 to 1024.';

  const settings: Settings = {
    ...draft,
    image: draft.containerfile ? null : draft.image.trim() || null,
    setup: draft.setup.trim(),
    check: draft.check.trim(),
    services: Object.fromEntries(services),
    ports: (draft.ports.match(/[^\s,]+/g) ?? []).map((text) => readPort(text, 'ports')),
    env: readEnv(draft.env, 'env'),
    companions: Object.fromEntries(companions),
    migrate: draft.migrate.trim(),
    memory,
    private: lines(draft.private).map((way) => way.replace(/\/$/, '')),
    copy: lines(draft.copy),
  };
  return { settings, errors };
}
