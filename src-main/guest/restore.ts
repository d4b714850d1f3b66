import { randomUUID } from 'node:crypto';
import { chmod, lstat, mkdir, open, realpath, rename, rm, rmdir, symlink } from 'node:fs/promises';
import { below, bytePath, type Entry, sameEntry } from '../checkpoints/tree.ts';
import { errnoOf, nullIfMissing } from '../common/errors.ts';
import type { Io } from './op.ts';
import { type Detail, describe } from './snapshot.ts';

export interface Replacement extends Detail {
  root: string;
  way: string;
  /** What must be there now. */
  from: Entry | null;
  to: Entry | null;
}

/** Gives `false`, and touches nothing, where somebody else has changed the path. */
async function replace({ root, way, from, to, ...detail }: Replacement, io: Io): Promise<boolean> {
  const parentWay = way.split('/').slice(0, -1).join('/');
  const [file, parent] = [bytePath(root, way), bytePath(root, parentWay)];
  const realParent = await realpath(parent, 'buffer').catch((error) =>
    errnoOf(error) === 'ELOOP' ? null : nullIfMissing(error),
  );
  // With no real folder around it the path is gone, and nothing may be put there.
  if (!realParent?.equals(parent) || !(await lstat(parent)).isDirectory()) return !to;
  const look = async () => {
    const stats = await lstat(file).catch(nullIfMissing);
    return { stats, entry: stats && (await describe(file, stats, detail)) };
  };
  const { stats, entry: now } = await look();

  if (to?.kind === 'folder') {
    if (stats && now?.kind !== 'folder') return false;
    if (!stats) await mkdir(file);
    if (!stats || now?.mode === from?.mode) await chmod(file, to.mode);
    return true;
  }
  if (!to && from?.kind === 'folder' && now?.kind === 'folder') {
    // What is still in it is somebody else's, or has been named already.
    await rmdir(file).catch((error) => {
      if (errnoOf(error) !== 'ENOTEMPTY') throw error;
    });
    return true;
  }
  if (sameEntry(now, to)) return true;
  if (!sameEntry(now, from)) return false;
  if (!to) return rm(file).then(() => true);

  const temporary = bytePath(root, below(parentWay, `.berth-${randomUUID()}~`));
  try {
    if (to.kind === 'link') await symlink(Buffer.from(to.ref, 'latin1'), temporary);
    else {
      await using draft = await open(temporary, 'wx', 0o600);
      for await (const chunk of io.body) await draft.writeFile(chunk);
      const owner = stats ?? (await lstat(parent));
      // Only root may give a file away; anyone else is the owner already.
      await draft.chown(owner.uid, owner.gid).catch(() => {});
      await draft.chmod(to.mode);
      await draft.datasync();
    }
    if (!sameEntry((await look()).entry, from)) return false;
    await rename(temporary, file);
    return true;
  } finally {
    await rm(temporary, { force: true });
  }
}

export const restoreOps = {
  'snapshot.replace': (replacement: Replacement, io: Io) =>
    replace(replacement, io).catch((error) => {
      // One path that the sandbox may not change must not keep the others from coming back.
      if (['EACCES', 'EPERM', 'EROFS', 'EBUSY'].includes(errnoOf(error) ?? '')) return false;
      throw error;
    }),
};
