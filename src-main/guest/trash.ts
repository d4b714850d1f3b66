import { lstatSync, readdirSync, rmdirSync, type Stats, unlinkSync } from 'node:fs';
import { BerthError, errnoOf } from '../common/errors.ts';
import { nameToBytes, nameToText } from '../files/names.ts';
import { entryPath } from './workspacePath.ts';

interface Listed {
  /** From the listed entry: '' for itself, and else with a leading slash. */
  path: string;
  /** `other` is a socket, pipe or device. */
  kind: 'file' | 'folder' | 'other';
  mode: number;
  stamp: string;
}

const look = (file: string) => lstatSync(nameToBytes(file), { throwIfNoEntry: false });
const stampOf = ({ ino, size, mtimeMs }: Stats) => `${ino} ${size} ${mtimeMs}`;

export const trashOps = {
  /** An entry and all below it, each folder before its contents. `null` if that is more than the limits. */
  async 'files.listDeep'({
    path,
    maxEntries,
    maxBytes,
  }: {
    path: string;
    maxEntries: number;
    maxBytes: number;
  }) {
    const top = await entryPath(path);
    const [paths, listed]: [string[], Listed[]] = [[''], []];
    let bytes = 0;
    for (const each of paths) {
      const stats = look(top + each);
      if (!stats) continue;
      const kind = stats.isDirectory()
        ? 'folder'
        : stats.isFile() || stats.isSymbolicLink()
          ? 'file'
          : 'other';
      listed.push({ path: each, kind, mode: stats.mode & 0o7777, stamp: stampOf(stats) });
      if (kind === 'file') bytes += stats.size;
      if (kind === 'folder')
        for (const name of readdirSync(nameToBytes(top + each), 'buffer'))
          paths.push(`${each}/${nameToText(name)}`);
      if (paths.length > maxEntries || bytes > maxBytes) return null;
    }
    return listed;
  },

  /** Removes what `files.listDeep` gave, but nothing that was made or changed since. */
  async 'files.removeListed'({ path, listed }: { path: string; listed: Listed[] }) {
    const top = await entryPath(path);
    for (const { path: each, kind, stamp } of listed.toReversed()) {
      const stats = look(top + each);
      try {
        if (kind === 'folder' && stats?.isDirectory()) rmdirSync(nameToBytes(top + each));
        else if (stats && stampOf(stats) === stamp) unlinkSync(nameToBytes(top + each));
      } catch (error) {
        if (errnoOf(error) !== 'ENOTEMPTY') throw error;
      }
    }
    if (look(top))
      throw new BerthError(
        'stale',
        `"${path}" changed while it was being deleted. What is new in it was left.`,
        {
          fix: '“Undo the last discard or delete” brings the rest back.',
        },
      );
  },
};
