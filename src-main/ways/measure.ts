import type { TurnRecords } from '../agent/turnRecords.ts';
import { messageOf } from '../common/errors.ts';
import { toText } from '../common/fileNames.ts';
import { OutputTail } from '../common/outputTail.ts';
import type { CheckResult, DiffSize } from '../model/comparison.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';

/** Past these, a file counts as changed but its lines are not counted. */
const MAX_COUNTED_FILES = 1000;
const MAX_EDITS = 3000;
const CHECK_MINUTES = 15;
const KEPT_OUTPUT_CHARS = 32 * 1024;

const unlessFolder = (entry: Entry | null) => (entry?.kind === 'folder' ? null : entry);

export async function changedFiles(snapshots: Snapshots, fromTree: string, toTree: string) {
  return (await snapshots.compare(fromTree, toTree)).flatMap((difference) => {
    const [from, to] = [unlessFolder(difference.from), unlessFolder(difference.to)];
    return from || to ? [{ path: toText(difference.path), from, to }] : [];
  });
}

export async function sizeOfDiff(
  snapshots: Snapshots,
  records: TurnRecords,
  fromTree: string,
  toTree: string,
): Promise<DiffSize> {
  const { diffLines } = await import('diff');
  const files = await changedFiles(snapshots, fromTree, toTree);
  const size = { files: files.length, added: 0, removed: 0 };
  const textOf = (entry: Entry | null) =>
    !entry ? '' : entry.kind === 'file' ? records.text(entry.ref) : null;
  const lines = (text: string) => text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0;
  for (const { from, to } of files.slice(0, MAX_COUNTED_FILES)) {
    const [before, after] = [await textOf(from), await textOf(to)];
    if (before === null || after === null) continue;
    const pieces = before && after ? diffLines(before, after, { maxEditLength: MAX_EDITS }) : undefined;
    if (!pieces) {
      size.added += lines(after);
      size.removed += lines(before);
    }
    for (const { added, removed, count } of pieces ?? []) {
      if (added) size.added += count;
      if (removed) size.removed += count;
    }
  }
  return size;
}

/** Runs the project's `check` command. `CI` keeps test runners from watching for changes. */
export async function runCheck(handle: Handle, command: string, signal: AbortSignal): Promise<CheckResult> {
  const late = AbortSignal.timeout(CHECK_MINUTES * 60_000);
  const tail = new OutputTail(KEPT_OUTPUT_CHARS);
  const result = (passed: boolean, ending: string) => ({ passed, ending, output: tail.text });
  try {
    const code = await handle.runKeepingTail({ argv: ['sh', '-c', command], env: { CI: '1' } }, tail, {
      signal: AbortSignal.any([signal, late]),
    });
    return result(code === 0, `It ended with exit code ${code}.`);
  } catch (error) {
    signal.throwIfAborted();
    return result(false, late.aborted ? `It was stopped after ${CHECK_MINUTES} minutes.` : messageOf(error));
  }
}
