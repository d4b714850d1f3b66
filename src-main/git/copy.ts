import { copyFile, lstat, mkdir, readdir, readlink, rm, stat, symlink } from 'node:fs/promises';
import path from 'node:path';
import { nullIfMissing } from '../common/errors.ts';
import { parentsOf, wayDown } from '../common/paths.ts';
import { projectFile } from '../sessions/projectFile.ts';
import type { Home } from '../store/home.ts';

export const isBerthsOwn = (home: Home, file: string): boolean =>
  [home.data, home.runtime].some((folder) => wayDown(folder, file) !== null);

/** The regular files that the `copy` setting names. One that is not there is left out. */
export async function filesToCopy(home: Home, project: string, names: string[]) {
  const files: { name: string; source: string }[] = [];
  const visit = async (name: string, source: string) => {
    if (isBerthsOwn(home, source) || /(^|\/)\.git(\/|$)/i.test(`${name}/${wayDown(project, source)}`)) return;
    const stats = await stat(source);
    if (stats.isFile()) files.push({ name, source });
    if (!stats.isDirectory()) return;
    for (const entry of await readdir(source, { withFileTypes: true })) {
      if (!entry.isSymbolicLink())
        await visit(path.posix.join(name, entry.name), path.join(source, entry.name));
    }
  };
  for (const name of names) {
    const source = await projectFile(project, name);
    if (source) await visit(path.posix.normalize(name), source);
  }
  return files;
}

/** A path as bytes. `name` is in latin1, which carries any bytes that a file name can have. */
export const bytePath = (root: string, name: string): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, 'latin1')]);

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
