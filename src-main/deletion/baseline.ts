import { logged } from '../common/log.ts';
import type { Work } from '../sandbox/context.ts';
import type { Handle } from '../sandbox/handle.ts';
import { hashCompanionData } from './companions.ts';
import { hashIgnoredFiles } from './ignored.ts';

/** More would weigh on every write of the session's record. The rest count as work. */
const MAX_GENERATED = 2000;

/**
 * What setup, `migrate` and a companion's first start make is no work. Call this before a start, and its result once
 * those are done and before anything else runs. Without the record, deleting takes all of it for work.
 */
export function planBaseline(work: Work): (handle: Handle) => Promise<void> {
  const { id, settings, environment, restoring, firstData } = work.session();
  const added = Object.keys(settings.companions).filter((name) => !environment?.companions[name]);
  if (added.length > 0)
    work.sessions.update(id, {
      firstData: { ...firstData, ...Object.fromEntries(added.map((name) => [name, null])) },
    });
  // The fork of a clone has its parent's record, and that of an in-place session has the user's own files.
  const makesFiles = restoring
    ? restoring.to.workspace.kind === 'in-place'
    : settings.setup || settings.migrate || settings.copy.length > 0;
  return async (handle) => {
    const records = [recordData(work), ...(!environment && makesFiles ? [recordFiles(work, handle)] : [])];
    await Promise.all(records.map((each) => each.catch(logged(`Recording how ${id} began`))));
  };
}

async function recordData(work: Work): Promise<void> {
  const { id, firstData = {} } = work.session();
  const pending = Object.keys(firstData).filter((name) => firstData[name] === null);
  if (pending.length === 0) return;
  // Services write from here on, so a failure must not leave these for a later start.
  const known = Object.entries(firstData).filter(([name]) => !pending.includes(name));
  work.sessions.update(id, { firstData: Object.fromEntries(known) });
  work.sessions.update(id, {
    firstData: Object.fromEntries([...known, ...(await hashCompanionData(work, pending))]),
  });
}

async function recordFiles(work: Work, handle: Handle): Promise<void> {
  const session = work.session();
  if (session.workspace.kind !== 'clone' || session.workspace.copy) return;
  const generated = Object.fromEntries((await hashIgnoredFiles(handle, session)).slice(0, MAX_GENERATED));
  const { workspace } = work.session();
  if (workspace.kind === 'clone')
    work.sessions.update(session.id, { workspace: { ...workspace, generated } });
}
