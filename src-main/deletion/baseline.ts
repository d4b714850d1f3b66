import { logged } from '../common/log.ts';
import type { Task } from '../sandbox/backend.ts';
import type { Handle } from '../sandbox/handle.ts';
import { hashCompanionData } from './companions.ts';
import { hashIgnoredFiles } from './ignored.ts';

/** More would slow every write of the session's record. The rest count as work. */
const MAX_GENERATED = 2000;

/**
 * What setup, `migrate` and a companion's first start make is no work. Call this before a start, and its result once
 * those are done and before anything else runs. Without the record, deleting takes all of it for work.
 */
export function planBaseline(task: Task): (handle: Handle) => Promise<void> {
  const { id, settings, environment, restoring, firstData } = task.session();
  const added = Object.keys(settings.companions).filter((name) => !environment?.companionFolders[name]);
  if (added.length > 0)
    task.update({
      firstData: { ...firstData, ...Object.fromEntries(added.map((name) => [name, null])) },
    });
  // The fork of a clone has its parent's record, and that of an in-place session has the user's own files.
  const makesFiles = restoring
    ? restoring.to.workspace.kind === 'in-place'
    : settings.setup || settings.migrate || settings.copy.length > 0;
  return async (handle) => {
    const records = [recordData(task), ...(!environment && makesFiles ? [recordFiles(task, handle)] : [])];
    await Promise.all(records.map((each) => each.catch(logged(`Recording how ${id} began`))));
  };
}

async function recordData(task: Task): Promise<void> {
  const { firstData = {} } = task.session();
  const pending = Object.keys(firstData).filter((name) => firstData[name] === null);
  if (pending.length === 0) return;
  // Services write from here on, so a failure must not leave these for a later start.
  const known = Object.entries(firstData).filter(([name]) => !pending.includes(name));
  task.update({ firstData: Object.fromEntries(known) });
  task.update({
    firstData: Object.fromEntries([...known, ...(await hashCompanionData(task, pending))]),
  });
}

async function recordFiles(task: Task, handle: Handle): Promise<void> {
  const session = task.session();
  if (session.workspace.kind !== 'clone' || session.workspace.copy) return;
  const generated = Object.fromEntries((await hashIgnoredFiles(handle, session)).slice(0, MAX_GENERATED));
  const { workspace } = task.session();
  if (workspace.kind === 'clone') task.update({ workspace: { ...workspace, generated } });
}
