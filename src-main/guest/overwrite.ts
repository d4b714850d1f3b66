import {
  chmodSync,
  closeSync,
  lchownSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { bytePath } from '../common/fileNames.ts';
import type { RestoreStep } from '../protocol/operations/snapshots.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import { below } from '../protocol/snapshotTree.ts';
import { mountPoints } from './mounts.ts';
import { ifPermitted } from './permitted.ts';

/** Takes the steps of a restore in a folder that nothing else is using, whatever is there. */
export function overwriterIn(root: string) {
  const mounts = mountPoints();
  const look = (path: string) => lstatSync(bytePath(root, path), { throwIfNoEntry: false });
  const list = (path: string) => readdirSync(bytePath(root, path), 'latin1');
  const unlock = (path: string, mode: number) => {
    if ((mode & 0o700) !== 0o700) ifPermitted(() => chmodSync(bytePath(root, path), mode | 0o700));
  };

  /** Never enters a mount. Says whether the path is gone. */
  function remove(path: string): boolean {
    const file = bytePath(root, path);
    if (mounts.has(file.toString('latin1'))) return false;
    const stats = look(path);
    if (stats?.isDirectory()) {
      unlock(path, stats.mode);
      if (list(path).filter((name) => !remove(below(path, name))).length > 0) return false;
      rmdirSync(file);
    } else if (stats) unlinkSync(file);
    return true;
  }

  /** Gives the inherited paths that are not there. */
  function open(path: string, { only, inherited = [] }: NonNullable<RestoreStep['open']>): string[] {
    const stats = look(path);
    if (stats?.isDirectory()) unlock(path, stats.mode);
    else if (remove(path)) mkdirSync(bytePath(root, path));
    if (!only) return [];
    const [there, wanted] = [new Set(list(path)), new Set(only)];
    for (const name of there) if (!wanted.has(name)) remove(below(path, name));
    return inherited.filter((name) => !there.has(name)).map((name) => below(path, name));
  }

  function setDetails(path: string, { kind, mode, uid = 0, gid = 0, mtime = 0 }: Entry): void {
    const [file, stats] = [bytePath(root, path), look(path)];
    if (stats?.uid !== uid || stats.gid !== gid) ifPermitted(() => lchownSync(file, uid, gid));
    if (kind !== 'link') ifPermitted(() => chmodSync(file, mode));
    // The middle of the millisecond, so that no rounding makes it another.
    const time = (mtime + 0.5) / 1000;
    ifPermitted(() => lutimesSync(file, String(time), String(time)));
  }

  return async (
    { path, to, open: opening }: RestoreStep,
    contents: AsyncIterable<Buffer>,
  ): Promise<string[]> => {
    const file = bytePath(root, path);
    if (opening) return open(path, opening);
    // Such as /etc/resolv.conf, which is a mount only in a container with a network.
    if (mounts.has(file.toString('latin1')) && !look(path)?.isDirectory()) return [];
    if (to?.kind !== 'folder' && remove(path) && to) {
      if (to.kind === 'link') symlinkSync(Buffer.from(to.ref, 'latin1'), file);
      else {
        const opened = openSync(file, 'wx', 0o600);
        try {
          for await (const chunk of contents) writeFileSync(opened, chunk);
        } finally {
          closeSync(opened);
        }
      }
    }
    if (to) setDetails(path, to);
    return [];
  };
}
