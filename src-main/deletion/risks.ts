import type { Chat } from '../chat/chat.ts';
import { messageOf } from '../common/errors.ts';
import { findUnlandedWork } from '../git/unlanded.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { CheckpointStore } from '../store/checkpoints.ts';
import type { Home } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { UnsavedStore } from '../store/unsaved.ts';
import type { ComparisonStore } from '../store/ways.ts';
import { checkpointTips } from './checkpoints.ts';
import { companionDataAtRisk } from './companions.ts';
import { ignoredFilesAtRisk } from './ignored.ts';
import { replacedFilesAtRisk } from './rewinds.ts';
import { rewoundDataAtRisk } from './rewoundData.ts';

interface Needs {
  home: Home;
  sessions: SessionStore;
  sandboxes: Sandboxes;
  unsaved: UnsavedStore;
  comparisons: ComparisonStore;
  checkpointStore: CheckpointStore;
  snapshots: Snapshots;
  chat: Chat;
}

/** Finds the work that exists only in a session. */
export class WorkAtRisk {
  constructor(private readonly needs: Needs) {}

  /** What Berth knows without looking into the sandbox. */
  recorded(id: string): string[] {
    const { unsaved, comparisons, sandboxes } = this.needs;
    return [
      ...unsaved.paths(id).map((file) => `${file} has unsaved text in the editor.`),
      ...(comparisons.get(id, 'ways') ? ['It has ways that were neither kept nor discarded.'] : []),
      ...(sandboxes.of(id).holds.state.turns > 0 ? ['The agent is at work in it.'] : []),
    ];
  }

  /**
   * Sentences about the work that deleting this session would lose, each followed by indented lines that name it.
   * None means that it is safe.
   */
  async find(
    id: string,
    signal?: AbortSignal,
    sandbox: Pick<Sandbox, 'runJob'> = this.needs.sandboxes.of(id),
  ): Promise<string[]> {
    const found = await this.#stored(id, sandbox, signal).catch((error) => {
      signal?.throwIfAborted();
      return [`Berth could not look for unsaved work: ${messageOf(error)}`];
    });
    return [...this.recorded(id), ...found];
  }

  async #stored(id: string, sandbox: Pick<Sandbox, 'runJob'>, caller?: AbortSignal) {
    const { workspace, environment, state } = this.needs.sessions.get(id);
    // Nobody can have worked in a session that is still in its first setup.
    if (!environment && state.kind === 'preparing') return [];
    const risks = workspace.kind === 'in-place' ? await replacedFilesAtRisk(this.needs, id) : [];
    risks.push(...(await rewoundDataAtRisk(this.needs.home, this.needs.checkpointStore.of(id))));
    if (workspace.kind === 'clone' && workspace.copy && environment)
      risks.push(`It is a private copy, and its files are only in ${workspace.path}.`);
    const hasGit = workspace.kind === 'clone' && workspace.origin;
    if (!hasGit && Object.keys(environment?.companionFolders ?? {}).length === 0) return risks;
    const inside = await sandbox.runJob(
      async (handle, _, work) => [...(await this.#inClone(id, handle)), ...(await companionDataAtRisk(work))],
      caller,
    );
    return [...risks, ...inside];
  }

  async #inClone(id: string, handle: Handle): Promise<string[]> {
    const session = this.needs.sessions.get(id);
    const { project, workspace } = session;
    if (workspace.kind !== 'clone' || !workspace.origin) return [];
    const { risks, repositories } = await findUnlandedWork(handle, project, workspace.origin, (within) =>
      checkpointTips(this.needs.home, this.needs.checkpointStore.of(id), within),
    );
    const replaced = await replacedFilesAtRisk(this.needs, id, handle);
    return [...risks, ...(await ignoredFilesAtRisk(handle, session, repositories)), ...replaced];
  }
}
