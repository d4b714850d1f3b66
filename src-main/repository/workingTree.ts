import type { Stats } from 'node:fs';
import { chmod, lstat, readdir, rename, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, messageOf } from '../common/errors.ts';
import { bytePath, nameToText, toBytes } from '../common/fileNames.ts';
import { randomId } from '../common/hash.ts';
import { parentsOf } from '../common/paths.ts';
import { lstatWithin, placeInClone } from './hostFiles.ts';

/** A path below a folder, as bytes, since its name need not be UTF-8. */
export const pathIn = (root: string, name: string): Buffer => bytePath(root, toBytes(name));

/** The stats of a path in a working tree, or `null` if it is missing or lies behind a link. */
export const look = (root: string, name: string) => lstatWithin(root, toBytes(name));

export async function filesBelow(root: string, folder: string): Promise<string[]> {
  const entries = await readdir(pathIn(root, folder), { withFileTypes: true, encoding: 'buffer' });
  const lists = entries.map((entry) => {
    const name = `${folder}/${nameToText(entry.name)}`;
    return entry.isDirectory() ? filesBelow(root, name) : [name];
  });
  return (await Promise.all(lists)).flat();
}

export interface Write {
  root: string;
  name: string;
  /** The folder that has the new file under the same name. `null` deletes. */
  from: string | null;
  /** What was there when the write was worked out. */
  seen: Stats | null;
}

async function put({ root, name, from, seen }: Write): Promise<void> {
  const target = pathIn(root, name);
  if (!from) {
    if ((await look(root, name))?.isDirectory() === false) await rm(target);
    for (const parent of parentsOf(name).reverse())
      if (await look(root, parent)) await rmdir(pathIn(root, parent)).catch(() => {});
    return;
  }
  const temporary = toBytes(path.posix.join(path.posix.dirname(name), `.berth-${randomId()}~`));
  try {
    await placeInClone(root, temporary, pathIn(from, name));
    const made = await lstat(bytePath(root, temporary));
    // git knows only whether a file is executable; who may read it stays as the user had it.
    if (seen?.isFile() && made.isFile()) {
      const flipped = (made.mode ^ seen.mode) & 0o100;
      const withBit = made.mode & 0o100 ? seen.mode | ((seen.mode & 0o444) >> 2) : seen.mode & ~0o111;
      await chmod(bytePath(root, temporary), flipped ? withBit : seen.mode);
    }
    if ((await look(root, name))?.isDirectory() && (await filesBelow(root, name)).length === 0)
      await rm(target, { recursive: true });
    await rename(bytePath(root, temporary), target);
  } finally {
    await rm(bytePath(root, temporary), { force: true }).catch(() => {});
  }
}

/** Makes all of the writes or, by putting back the copies that it keeps in `scratch`, none. */
export async function writeAll(writes: Write[], scratch: string): Promise<void> {
  const undos = new Map<Write, Write>();
  const roots = [...new Set(writes.map(({ root }) => root))];
  for (const write of writes) {
    const { root, name, seen } = write;
    const now = await look(root, name);
    if (now?.ctimeMs !== seen?.ctimeMs || now?.ino !== seen?.ino) {
      throw new BerthError(
        'conflict',
        `${name} changed while the work was being applied, so nothing was changed.`,
        { fix: 'Try again.' },
      );
    }
    const folder = String(roots.indexOf(root));
    const kept = seen && !seen.isDirectory();
    if (kept) await placeInClone(scratch, toBytes(`before/${folder}/${name}`), pathIn(root, name));
    undos.set(write, { root, name, seen: null, from: kept ? path.join(scratch, 'before', folder) : null });
  }
  const done: Write[] = [];
  try {
    // Deletions first: a new file may need the place of an old folder, or the other way round.
    for (const write of writes.toSorted((a, b) => Number(a.from !== null) - Number(b.from !== null))) {
      await put(write);
      done.push(write);
    }
  } catch (error) {
    for (const write of done.reverse()) await put(undos.get(write) as Write);
    throw new BerthError('failed', 'A file could not be written, so nothing was changed.', {
      detail: messageOf(error),
    });
  }
}
