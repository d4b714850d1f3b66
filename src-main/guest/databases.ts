import { renameSync, rmSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { nullIfMissing } from '../common/errors.ts';
import { bytePath } from '../common/fileNames.ts';
import type { OperationInput } from '../protocol/operations.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import { below, isSharedMemory, SIDE_FILES, sameEntry } from '../protocol/snapshotTree.ts';
import type { Handlers } from './operation.ts';
import { falseIfForbidden } from './permitted.ts';
import { hasRealParent } from './replaceFile.ts';
import { describe } from './snapshot.ts';

type DatabaseChange = OperationInput<'snapshot.checkDatabase'>;

/** What a crash may have left of a replacement. */
const DRAFT = /\/\.berth-[^/]*~$/;

async function filesBelow(root: string, folder: string): Promise<string[]> {
  const options = { withFileTypes: true, encoding: 'latin1' } as const;
  const found: string[][] = [];
  for (const entry of (await readdir(bytePath(root, folder), options).catch(nullIfMissing)) ?? []) {
    const path = below(folder, entry.name);
    if (entry.isDirectory()) found.push(await filesBelow(root, path));
    else if (entry.isFile()) found.push([path]);
  }
  return found.flat();
}

async function checkDatabase({ root, folder, members, ...detail }: DatabaseChange): Promise<boolean> {
  for (const { path, from, to } of members) {
    if (isSharedMemory(path)) continue;
    const file = bytePath(root, path);
    const stats = await lstat(file).catch(nullIfMissing);
    if (stats && !(await hasRealParent(root, path))) return false;
    const now = stats && (await describe(file, stats, detail));
    // Only reading a database makes or removes an empty log.
    const isLog = SIDE_FILES.some((side) => path.endsWith(side));
    const matches = (entry: Entry | null) =>
      sameEntry(now, entry) || (isLog && now?.kind !== 'folder' && !now?.size && !entry?.size);
    if (!matches(from) && !matches(to)) return false;
  }
  const known = new Set(members.flatMap(({ path, draft = path }) => [path, draft]));
  return !folder || (await filesBelow(root, folder)).every((path) => known.has(path) || DRAFT.test(path));
}

/** It does not yield between its files, so a cancelled call cannot split it. */
async function swapDatabase(change: DatabaseChange): Promise<boolean> {
  const { root, members } = change;
  const changing = [];
  for (const member of members)
    if (!sameEntry(member.from, member.to) && (await hasRealParent(root, member.path))) changing.push(member);
  if (!(await checkDatabase(change))) return false;
  for (const { path, to } of changing) if (!to) rmSync(bytePath(root, path), { force: true });
  for (const { path, draft } of changing) if (draft) renameSync(bytePath(root, draft), bytePath(root, path));
  return true;
}

export const databaseHandlers = {
  'snapshot.checkDatabase': (change) => checkDatabase(change).catch(falseIfForbidden),
  'snapshot.swapDatabase': (change) => swapDatabase(change).catch(falseIfForbidden),
} satisfies Partial<Handlers>;
