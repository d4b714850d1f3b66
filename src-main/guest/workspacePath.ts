import { readlink, realpath } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { wayDown } from '../common/paths.ts';
import { WORKSPACE } from './layout.ts';

async function resolveLinks(file: string): Promise<string> {
  const real = await realpath(file).catch(nullIfMissing);
  if (real) return real;
  // It is not there yet, or is a link to something that is not.
  const folder = await resolveLinks(path.dirname(file));
  const entry = path.join(folder, path.basename(file));
  const target = await readlink(entry).catch(() => null);
  return target === null ? entry : resolveLinks(path.resolve(folder, target));
}

/** The real path, which need not exist, that `name` leads to. Refuses one outside the workspace. */
export async function workspacePath(name: string, root = WORKSPACE): Promise<string> {
  if (name.includes('\0')) throw new BerthError('invalid', 'A path cannot hold a NUL character.');
  const real = await resolveLinks(path.resolve(root, name));
  if (wayDown(root, real) === null) throw new BerthError('invalid', `"${name}" leads outside the workspace.`);
  return real;
}
