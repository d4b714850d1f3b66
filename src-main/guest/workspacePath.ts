import { realpathSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { nameToBytes, nameToText } from '../common/fileNames.ts';
import { pathBelow } from '../common/paths.ts';
import { WORKSPACE } from '../protocol/layout.ts';

/** As many as Linux follows. */
const MAX_LINKS = 40;

async function resolveLinks(file: string, followed = 0): Promise<string> {
  if (followed > MAX_LINKS) throw new BerthError('invalid', 'That link leads in a circle.');
  const real = await Promise.try(() => realpathSync.native(nameToBytes(file), 'buffer')).catch(nullIfMissing);
  if (real) return nameToText(real);
  // It is not there yet, or is a link to something that is not.
  const folder = await resolveLinks(path.dirname(file), followed);
  const entry = path.join(folder, path.basename(file));
  const target = await readlink(nameToBytes(entry), 'buffer').catch(() => null);
  return target === null ? entry : resolveLinks(path.resolve(folder, nameToText(target)), followed + 1);
}

const outside = (name: string) => new BerthError('invalid', `"${name}" leads outside the workspace.`);

function absolute(name: string, root: string): string {
  if (name.includes('\0')) throw new BerthError('invalid', 'A path cannot hold a NUL character.');
  return path.resolve(root, name);
}

/**
 * The real path, which need not exist, that `name` leads to. Refuses one outside the workspace.
 * `nameToBytes` makes it a path for the filesystem.
 */
export async function workspacePath(name: string, root = WORKSPACE): Promise<string> {
  const real = await resolveLinks(absolute(name, root));
  if (pathBelow(root, real) === null) throw outside(name);
  return real;
}

/** As `workspacePath`, but for a link it is the link itself, and it is never the workspace's root. */
export async function entryPath(name: string, root = WORKSPACE): Promise<string> {
  const named = absolute(name, root);
  const entry = path.join(await resolveLinks(path.dirname(named)), path.basename(named));
  if (!pathBelow(root, entry)) throw outside(name);
  return entry;
}
