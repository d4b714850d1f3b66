import { type FSWatcher, watch } from 'node:fs';
import { lstat } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { nameToBytes } from '../common/fileNames.ts';
import { SKIPPED_FOLDERS } from '../common/skippedFolders.ts';
import { Wakeups } from '../common/wakeups.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';
import { isFolderPath, walk } from './walk.ts';

/** Watches come from an allowance that the user's dev servers need too. Folders that are looked at come on top. */
const MAX_WALKED_FOLDERS = 8000;
const MAX_NOTICED_FOLDERS = 500;
/** A save or a checkout is many events, and one message. */
const BATCH_MS = 80;

const noticed = new Set<string>();
const watches = new Set<(folder: string) => void>();

/** Somebody looked into this folder, so it is watched even if it is ignored or lies past the limit. */
export function alsoWatch(realFolder: string): void {
  const folder = `${path.relative(WORKSPACE, realFolder)}/`.replace(/^\/$/, '');
  noticed.delete(folder);
  noticed.add(folder);
  if (noticed.size > MAX_NOTICED_FOLDERS) noticed.delete(noticed.values().next().value ?? '');
  for (const add of watches) add(folder);
}

export const watchHandlers = {
  async 'files.watch'({ ignored }, io) {
    const skip = new Set(ignored);
    const watchers = new Map<string, FSWatcher>();
    let pending: { names: boolean } | null = { names: true };
    let renamed = new Set<string>();
    const wakeups = new Wakeups(io.signal);

    const add = (folder: string) => {
      if (watchers.has(folder) || io.signal.aborted) return;
      const inGit = folder.startsWith('.git/');
      try {
        const watcher = watch(nameToBytes(`${WORKSPACE}/${folder}`), (event, name) => {
          if (inGit && name?.endsWith('.lock')) return;
          const names = !inGit && (event === 'rename' || name === '.gitignore');
          if (names && name && !SKIPPED_FOLDERS.watching.includes(name)) renamed.add(`${folder}${name}/`);
          pending = { names: names || Boolean(pending?.names) };
          wakeups.wake();
        });
        watchers.set(
          folder,
          watcher.on('error', () => {}),
        );
      } catch {
        // It is gone already, or the allowance is used up.
      }
    };
    const addBelow = async (start: string) => {
      for await (const each of walk(start, skip)) {
        if (watchers.size >= MAX_WALKED_FOLDERS || io.signal.aborted) return;
        if (isFolderPath(each)) add(each);
      }
    };
    // A watch stays with its folder's inode, so a name that now means another folder needs a new one.
    const renew = async (folder: string) => {
      const old = watchers.has(folder) ? [...watchers.keys()].filter((each) => each.startsWith(folder)) : [];
      for (const each of old) {
        watchers.get(each)?.close();
        watchers.delete(each);
      }
      const stats = await lstat(nameToBytes(`${WORKSPACE}/${folder.slice(0, -1)}`)).catch(() => null);
      if (!stats?.isDirectory()) return;
      for (const each of noticed) if (each.startsWith(folder)) add(each);
      if (!skip.has(folder)) await addBelow(folder);
    };

    watches.add(add);

    try {
      for (const folder of ['.git/', ...noticed]) add(folder);
      await addBelow('.git/refs/heads/');
      await addBelow('');
      while (!io.signal.aborted) {
        const [batch, folders] = [pending, renamed];
        [pending, renamed] = [null, new Set()];
        for (const folder of folders) await renew(folder);
        if (batch) await io.emit(batch);
        await wakeups.next();
        await delay(BATCH_MS);
      }
    } finally {
      watches.delete(add);
      for (const watcher of watchers.values()) watcher.close();
    }
  },
} satisfies Partial<Handlers>;
