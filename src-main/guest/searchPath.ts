import { existsSync } from 'node:fs';
import path from 'node:path';
import { SPARE, TOOLS, WORKSPACE } from '../protocol/layout.ts';
import { imageEnvironment, readProc } from './jobs.ts';

const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** The nearest virtualenv at or above a folder; failing that, the first of the session's own. */
function virtualenvFor(folder: string): string | undefined {
  const nearby: string[] = [];
  for (let each = folder; each.startsWith(WORKSPACE); each = path.dirname(each))
    nearby.push(...['.venv', 'venv', 'env'].map((name) => path.join(each, name)));
  const mounted = readProc('self/mounts')
    .split('\n')
    .map((line) => (line.split(' ')[1] ?? '').replaceAll('\\040', ' '))
    .filter((point) => point.startsWith(`${WORKSPACE}/`));
  return [...nearby, ...mounted.sort()].find((each) => existsSync(path.join(each, 'pyvenv.cfg')));
}

/** Completes the session's variables for a process in `folder`: its virtualenv and Berth's tools go on PATH. */
export function withSearchPath(folder: string, env: Record<string, string> = {}): Record<string, string> {
  const image = imageEnvironment().PATH ?? DEFAULT_PATH;
  const virtualenv = virtualenvFor(folder);
  const given = env.PATH?.replace(/\$PATH\b|\$\{PATH\}/g, () => image) ?? image;
  const parts = [
    virtualenv && `${virtualenv}/bin`,
    `${TOOLS}/bin`,
    given,
    `${TOOLS}/python/bin`,
    `${SPARE}/bin`,
  ];
  return { ...(virtualenv && { VIRTUAL_ENV: virtualenv }), ...env, PATH: parts.filter(Boolean).join(':') };
}
