import { randomUUID } from 'node:crypto';
import { chmodSync, fchmodSync, renameSync, rmSync } from 'node:fs';
import { lstat, mkdir, open, readdir, realpath, rename, rm, rmdir, symlink } from 'node:fs/promises';
import type { Difference } from '../checkpoints/difference.ts';
import { below, bytePath, type Entry, isSharedMemory, SIDE_FILES, sameEntry } from '../checkpoints/tree.ts';
import { errnoOf, nullIfMissing } from '../common/errors.ts';
import type { Io } from './op.ts';
import { ifPermitted } from './permitted.ts';
import { type Detail, describe } from './snapshot.ts';

export interface Replacement extends Detail {
  root: string;
  way: string;
  /** What must be there now. */
  from: Entry | null;
  to: Entry | null;
}

/** What a crash may have left of a replacement. */
const DRAFT = /\/\.berth-[^/]*~$/;

const parentOf = (way: string) => way.split('/').slice(0, -1).join('/');

async function hasRealParent(root: string, way: string): Promise<boolean> {
  const parent = bytePath(root, parentOf(way));
  const real = await realpath(parent, 'buffer').catch((error) =>
    errnoOf(error) === 'ELOOP' ? null : nullIfMissing(error),
  );
  return Boolean(real?.equals(parent)) && (await lstat(parent)).isDirectory();
}

/** Gives `false`, and touches nothing, where somebody else has changed the path. */
async function replace({ root, way, from, to, ...detail }: Replacement, io: Io): Promise<boolean> {
  const parentWay = parentOf(way);
  const [file, parent] = [bytePath(root, way), bytePath(root, parentWay)];
  // With no real folder around it the path is gone, and nothing may be put there.
  if (!(await hasRealParent(root, way))) return !to;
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

interface DatabaseChange extends Detail {
  root: string;
  folder?: string;
  /** `draft` is where a file's new contents wait. */
  members: (Difference & { draft?: string })[];
}

async function filesBelow(root: string, folder: string): Promise<string[]> {
  const options = { withFileTypes: true, encoding: 'latin1' } as const;
  const found: string[][] = [];
  for (const entry of (await readdir(bytePath(root, folder), options).catch(nullIfMissing)) ?? []) {
    const way = below(folder, entry.name);
    if (entry.isDirectory()) found.push(await filesBelow(root, way));
    else if (entry.isFile()) found.push([way]);
  }
  return found.flat();
}

/** Whether every file of a database is as one of the two snapshots has it. A mix is a swap that was interrupted. */
async function checkDatabase({ root, folder, members, ...detail }: DatabaseChange): Promise<boolean> {
  for (const { way, from, to } of members) {
    if (isSharedMemory(way)) continue;
    const file = bytePath(root, way);
    const stats = await lstat(file).catch(nullIfMissing);
    if (stats && !(await hasRealParent(root, way))) return false;
    const now = stats && (await describe(file, stats, detail));
    // Only reading a database makes or removes an empty log.
    const isLog = SIDE_FILES.some((side) => way.endsWith(side));
    const matches = (entry: Entry | null) =>
      sameEntry(now, entry) || (isLog && now?.kind !== 'folder' && !now?.size && !entry?.size);
    if (!matches(from) && !matches(to)) return false;
  }
  const known = new Set(members.flatMap(({ way, draft = way }) => [way, draft]));
  return !folder || (await filesBelow(root, folder)).every((way) => known.has(way) || DRAFT.test(way));
}

/** Replaces all files of a database, or none. It does not yield in between, so a cancelled call cannot split it. */
async function swapDatabase(change: DatabaseChange): Promise<boolean> {
  const { root, members } = change;
  const changing = [];
  for (const member of members)
    if (!sameEntry(member.from, member.to) && (await hasRealParent(root, member.way))) changing.push(member);
  if (!(await checkDatabase(change))) return false;
  for (const { way, to } of changing) if (!to) rmSync(bytePath(root, way), { force: true });
  for (const { way, draft } of changing) if (draft) renameSync(bytePath(root, draft), bytePath(root, way));
  return true;
}

/** One path that the sandbox may not change must not keep the others from coming back. */
function falseIfForbidden(error: unknown): false {
  if (['EACCES', 'EPERM', 'EROFS', 'EBUSY'].includes(errnoOf(error) ?? '')) return false;
  throw error;
}

export const restoreOps = {
  'snapshot.replace': (replacement: Replacement, io: Io) => replace(replacement, io).catch(falseIfForbidden),
  'snapshot.checkDatabase': (change: DatabaseChange) => checkDatabase(change).catch(falseIfForbidden),
  'snapshot.swapDatabase': (change: DatabaseChange) => swapDatabase(change).catch(falseIfForbidden),
};
