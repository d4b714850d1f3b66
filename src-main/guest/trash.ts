import { lstatSync, readdirSync, rmdirSync, type Stats, unlinkSync } from 'node:fs';
import { BerthError, errnoOf } from '../common/errors.ts';
import { nameToBytes, nameToText } from '../common/fileNames.ts';
import type { ListedEntry } from '../protocol/operations/files.ts';
import type { Handlers } from './operation.ts';
import { entryPath } from './workspacePath.ts';

const look = (file: string) => lstatSync(nameToBytes(file), { throwIfNoEntry: false });
const stampOf = ({ ino, size, mtimeMs }: Stats) => `${ino} ${size} ${mtimeMs}`;

export const trashHandlers = {
  async 'files.listDeep'({ path, maxEntries, maxBytes }) {
    const top = await entryPath(path);
    const [paths, listed]: [string[], ListedEntry[]] = [[''], []];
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

  async 'files.removeListed'({ path, listed }) {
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
} satisfies Partial<Handlers>;
