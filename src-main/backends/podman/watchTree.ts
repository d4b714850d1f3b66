import { type FSWatcher, lstatSync, readdirSync, watch } from 'node:fs';
import path from 'node:path';
import { logged } from '../../common/log.ts';

interface TreeWatch {
  signal: AbortSignal;
  /** Paths here are relative to the root, with forward slashes. */
  skips(name: string): boolean;
  /** `renamed`: it came or went, as opposed to only its contents changing. */
  changed(name: string, renamed: boolean): void;
}

/** Tells of each file or folder below `root` that is changed, made, replaced or removed. */
export function watchTree(root: string, { signal, skips, changed }: TreeWatch): void {
  const failed = logged(`Watching ${root}`);
  if (process.platform !== 'linux') {
    watch(root, { recursive: true, signal }, (event, found) => {
      const name = found?.split(path.sep).join('/');
      if (name && !skips(name)) changed(name, event === 'rename');
    }).on('error', failed);
    return;
  }
  // On Linux, Node's recursive watch stays with each file's inode, and so goes deaf once an editor replaces the file.
  const watchers = new Map<string, FSWatcher>();
  const renew = (folder: string) => {
    for (const [name, watcher] of watchers.has(folder) ? watchers : []) {
      if (name !== folder && !name.startsWith(`${folder}/`)) continue;
      watcher.close();
      watchers.delete(name);
    }
    const full = path.join(root, folder);
    try {
      if (signal.aborted || !lstatSync(full).isDirectory()) return;
      const watcher = watch(full, (event, found) => {
        const name = path.posix.join(folder, found ?? '');
        if (!found || skips(name)) return;
        if (event === 'rename') renew(name);
        changed(name, event === 'rename');
      });
      watchers.set(folder, watcher.on('error', failed));
      for (const entry of readdirSync(full, { withFileTypes: true })) {
        const name = path.posix.join(folder, entry.name);
        if (entry.isDirectory() && !skips(name)) renew(name);
      }
    } catch {
      // It is gone already, or the allowance of watches is used up.
    }
  };
  renew('');
  signal.addEventListener('abort', () => {
    for (const watcher of watchers.values()) watcher.close();
  });
}
