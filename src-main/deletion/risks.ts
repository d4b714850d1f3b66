import { messageOf } from '../common/errors.ts';
import { findUnlandedWork } from '../git/unlanded.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Workbench } from '../workbench.ts';
import { checkpointTips } from './checkpoints.ts';
import { companionDataAtRisk } from './companions.ts';
import { ignoredFilesAtRisk } from './ignored.ts';
import { replacedFilesAtRisk } from './rewinds.ts';
import { rewoundDataAtRisk } from './rewoundData.ts';

/** What Berth knows without looking into the sandbox. */
export function recordedRisks({ unsaved, ways, sandboxes }: Workbench, id: string): string[] {
  return [
    ...unsaved.paths(id).map((file) => `${file} has unsaved text in the editor.`),
    ...(ways.get(id, 'ways') ? ['It has ways that were neither kept nor discarded.'] : []),
    ...(sandboxes.of(id).holds.ledger.turns > 0 ? ['The agent is at work in it.'] : []),
  ];
}

/**
 * Sentences about the work that deleting this session would lose, each followed by indented lines that name it.
 * None means that it is safe.
 */
export async function workAtRisk(
  bench: Workbench,
  id: string,
  signal?: AbortSignal,
  sandbox: Pick<Sandbox, 'upkeep'> = bench.sandboxes.of(id),
): Promise<string[]> {
  const found = await storedRisks(bench, id, sandbox, signal).catch((error) => {
    signal?.throwIfAborted();
    return [`Berth could not look for unsaved work: ${messageOf(error)}`];
  });
  return [...recordedRisks(bench, id), ...found];
}

async function storedRisks(
  bench: Workbench,
  id: string,
  sandbox: Pick<Sandbox, 'upkeep'>,
  caller?: AbortSignal,
) {
  const { workspace, environment, state } = bench.sessions.get(id);
  // Nobody can have worked in a session that is still in its first setup.
  if (!environment && state.kind === 'preparing') return [];
  const risks = workspace.kind === 'in-place' ? await replacedFilesAtRisk(bench, id) : [];
  risks.push(...(await rewoundDataAtRisk(bench, id)));
  if (workspace.kind === 'clone' && workspace.copy && environment)
    risks.push(`It is a private copy, and its files are only in ${workspace.path}.`);
  const hasGit = workspace.kind === 'clone' && workspace.origin;
  if (!hasGit && Object.keys(environment?.companions ?? {}).length === 0) return risks;
  const inside = await sandbox.upkeep(
    async (handle, _, work) => [
      ...(await cloneRisks(bench, id, handle)),
      ...(await companionDataAtRisk(work)),
    ],
    caller,
  );
  return [...risks, ...inside];
}

async function cloneRisks(bench: Workbench, id: string, handle: Handle): Promise<string[]> {
  const session = bench.sessions.get(id);
  const { project, workspace } = session;
  if (workspace.kind !== 'clone' || !workspace.origin) return [];
  const { risks, repositories } = await findUnlandedWork(handle, project, workspace.origin, (within) =>
    checkpointTips(bench, id, within),
  );
  const replaced = await replacedFilesAtRisk(bench, id, handle);
  return [...risks, ...(await ignoredFilesAtRisk(handle, session, repositories)), ...replaced];
}
