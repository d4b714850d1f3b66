import type { Settings } from '../../src-main/sessions/settings.ts';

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

/** Settings as the form holds them: text, which may not be valid yet. */
export interface SettingsDraft extends Omit<Settings, 'image' | 'services' | 'ports' | 'env' | 'copy'> {
  image: string;
  services: ServiceDraft[];
  ports: string;
  env: string;
  copy: string;
}

export type DraftErrors = Partial<Record<keyof Settings, string>>;

/** A value that would not survive as a plain line is written as a JSON string. */
const writeValue = (value: string) =>
  /^["\s]|\s$|[\r\n\u2028\u2029]/.test(value) ? JSON.stringify(value) : value;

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
    env: Object.entries(settings.env)
      .map(([name, value]) => `${name}=${writeValue(value)}`)
      .join('\n'),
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

  const env = lines(draft.env).flatMap((line) => {
    if (line.startsWith('#')) return [];
    const [, name, value = ''] = /^(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(.*)$/s.exec(line) ?? [];
    if (!name) errors.env = `"${line}" is not NAME=value.`;
    return name ? [[name, readValue(value)]] : [];
  });

  const settings: Settings = {
    ...draft,
    image: draft.containerfile ? null : draft.image.trim() || null,
    setup: draft.setup.trim(),
    check: draft.check.trim(),
    services: Object.fromEntries(services),
    ports: (draft.ports.match(/[^\s,]+/g) ?? []).map((text) => readPort(text, 'ports')),
    env: Object.fromEntries(env),
    copy: lines(draft.copy),
  };
  return { settings, errors };
}
