import { randomUUID } from 'node:crypto';
import { chmodSync, fchmodSync } from 'node:fs';
import { lstat, mkdir, open, realpath, rename, rm, rmdir, symlink } from 'node:fs/promises';
import { errnoOf, nullIfMissing } from '../common/errors.ts';
import { bytePath } from '../common/fileNames.ts';
import type { RestoreStep } from '../protocol/operations/snapshots.ts';
import { below, sameEntry } from '../protocol/snapshotTree.ts';
import { ifPermitted } from './permitted.ts';
import { type Detail, describe } from './snapshot.ts';

const parentOf = (path: string) => path.split('/').slice(0, -1).join('/');

export async function hasRealParent(root: string, path: string): Promise<boolean> {
  const parent = bytePath(root, parentOf(path));
  const real = await realpath(parent, 'buffer').catch((error) =>
    errnoOf(error) === 'ELOOP' ? null : nullIfMissing(error),
  );
  return Boolean(real?.equals(parent)) && (await lstat(parent)).isDirectory();
}

/** Gives `false`, and touches nothing, where somebody else has changed the path. */
export async function replaceIfUnchanged(
  root: string,
  { path, from = null, to }: RestoreStep,
  detail: Detail,
  contents: AsyncIterable<Buffer>,
): Promise<boolean> {
  const parentPath = parentOf(path);
  const [file, parent] = [bytePath(root, path), bytePath(root, parentPath)];
  // With no real folder around it the path is gone, and nothing may be put there.
  if (!(await hasRealParent(root, path))) return !to;
  const look = async () => {
    const stats = await lstat(file).catch(nullIfMissing);
    return { stats, entry: stats && (await describe(file, stats, detail)) };
  };
  const { stats, entry: now } = await look();

  if (to?.kind === 'folder') {
    if (stats && now?.kind !== 'folder') return false;
    if (!stats) await mkdir(file);
    if (!stats || now?.mode === from?.mode) ifPermitted(() => chmodSync(file, to.mode));
    return true;
  }
  if (!to && from?.kind === 'folder' && now?.kind === 'folder') {
    // Anything left in the folder was written by another program, or has already been reported.
    await rmdir(file).catch((error) => {
      if (errnoOf(error) !== 'ENOTEMPTY') throw error;
    });
    return true;
  }
  if (sameEntry(now, to)) return true;
  if (!sameEntry(now, from)) return false;
  if (!to) return rm(file).then(() => true);

  const temporary = bytePath(root, below(parentPath, `.berth-${randomUUID()}~`));
  try {
    if (to.kind === 'link') await symlink(Buffer.from(to.ref, 'latin1'), temporary);
    else {
      await using draft = await open(temporary, 'wx', 0o600);
      for await (const chunk of contents) await draft.writeFile(chunk);
      const owner = stats ?? (await lstat(parent));
      // Only root may give a file away; anyone else is the owner already.
      await draft.chown(owner.uid, owner.gid).catch(() => {});
      ifPermitted(() => fchmodSync(draft.fd, to.mode));
      await draft.datasync();
    }
    if (!sameEntry((await look()).entry, from)) return false;
    await rename(temporary, file);
    return true;
  } finally {
    await rm(temporary, { force: true });
  }
}
