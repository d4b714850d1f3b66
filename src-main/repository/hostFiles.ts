import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { copyFile, lstat, mkdir, readlink, rm, symlink } from 'node:fs/promises';
import { nullIfMissing } from '../common/errors.ts';
import { bytePath } from '../common/fileNames.ts';
import { parentsOf } from '../common/paths.ts';
import type { Entry } from '../protocol/snapshotTree.ts';

/** The stats of a path, or `null` if it is missing or can only be reached through a link. */
export async function lstatWithin(root: string, name: string) {
  for (const parent of parentsOf(name)) {
    if (!(await lstat(bytePath(root, parent)).catch(nullIfMissing))?.isDirectory()) return null;
  }
  return lstat(bytePath(root, name)).catch(nullIfMissing);
}

/**
 * Puts a file or link at `name` in a new clone. A link that is in the way is replaced, never
 * followed: the project chose where it points.
 */
export async function placeInClone(clone: string, name: string, source: string | Buffer): Promise<void> {
  for (const parent of parentsOf(name)) {
    const folder = bytePath(clone, parent);
    if ((await lstat(folder).catch(nullIfMissing))?.isDirectory()) continue;
    await rm(folder, { force: true });
    await mkdir(folder);
  }
  const target = bytePath(clone, name);
  await rm(target, { recursive: true, force: true });
  if ((await lstat(source)).isSymbolicLink()) await symlink(await readlink(source, 'buffer'), target);
  else await copyFile(source, target);
}

/** Whether a folder of the user's has a file with this SHA-256 at this path, whose bytes are given as latin1. */
export async function hasFile(folder: string, path: string, hash: string): Promise<boolean> {
  if (path.split('/').includes('..')) return false;
  if (!(await lstatWithin(folder, path).catch(() => null))?.isFile()) return false;
  const found = createHash('sha256');
  for await (const chunk of createReadStream(bytePath(folder, path))) found.update(chunk);
  return found.digest('hex') === hash;
}

/** Whether a folder has a file as a snapshot's entry describes it. */
export async function hasEntry(folder: string, path: string, entry: Entry): Promise<boolean> {
  if (entry.kind === 'file') return hasFile(folder, path, entry.ref);
  // A large file is known by its size and time.
  const stats = await lstatWithin(folder, path);
  return entry.ref === `${stats?.size} ${Math.floor(stats?.mtimeMs ?? 0)}`;
}
