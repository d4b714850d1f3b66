import type { Chat } from '../chat/chat.ts';
import type { CheckpointHistory } from '../checkpoints/history.ts';
import { reportUnrestoredFiles } from '../checkpoints/notices.ts';
import { packagesDiffer } from '../checkpoints/packages.ts';
import type { Recorder } from '../checkpoints/recorder.ts';
import { workScope } from '../checkpoints/scopes.ts';
import { BerthError, messageOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { LeftAlone, RowOf, Undone } from '../model/chat.ts';
import type { StoredCheckpoint } from '../model/checkpoint.ts';
import type { Events } from '../model/events.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { suspendProcesses } from '../sandbox/suspend.ts';
import type { Logs } from '../services/logs.ts';
import type { Services } from '../services/services.ts';
import type { Unit } from '../snapshots/apply.ts';
import { freeInSandbox } from '../snapshots/openInSandbox.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { TurnRecords } from './turnRecords.ts';
import type { Turns } from './turns.ts';

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  chat: Chat;
  services: Services;
  logs: Logs;
  snapshots: Snapshots;
  recorder: Recorder;
  history: CheckpointHistory;
  records: TurnRecords;
  turns: Turns;
}

/** Undo turn and Redo turn. */
export class TurnUndo {
  constructor(private readonly needs: Needs) {}

  undo(id: string, seq?: number): Promise<Undone> {
    return this.needs.turns.changeFiles(id, () => this.#undo(id, seq));
  }

  redo(id: string, seq?: number): Promise<Undone> {
    return this.needs.turns.changeFiles(id, () => this.#redo(id, seq));
  }

  /** Takes back what a turn, by default the last, did to the workspace. */
  async #undo(id: string, seq?: number): Promise<Undone> {
    const { turn, after, undoneTree } = await this.#recordedTurn(id, seq);
    const { present, outcome } = await this.#restoreFiles(id, 'Before undoing a turn', after, undoneTree);
    const rewindTo = await this.#rewindForPackages(id, turn, present).catch(
      logged(`Comparing the packages of ${id}`),
    );
    this.#finish(id, { ...turn, undone: outcome, rewindTo: rewindTo ?? undefined }, 'undid');
    return outcome;
  }

  /** Brings back what undoing took away. */
  async #redo(id: string, seq?: number): Promise<Undone> {
    if (!this.needs.records.turn(id, seq)?.undone)
      throw new BerthError('conflict', 'That turn has not been undone.');
    const { turn, after, undoneTree } = await this.#recordedTurn(id, seq);
    const { outcome } = await this.#restoreFiles(id, 'Before redoing a turn', undoneTree, after);
    // With files in use it stays undone, so that it can be redone again once they are closed.
    this.#finish(
      id,
      outcome.inUse ? turn : { ...turn, undone: undefined, rewindTo: undefined },
      'brought back',
    );
    reportUnrestoredFiles(this.needs.chat, id, outcome);
    return outcome;
  }

  /** Makes files as `to` has them while no process runs, after a checkpoint, and restarts the services that had them open. */
  async #restoreFiles(id: string, label: string, from: string, to: string) {
    const { sessions, sandboxes, services, snapshots, recorder, chat, logs, events } = this.needs;
    const names = services.list(id).map(({ name }) => name);
    const restarted = new Set<string>();
    const findInUse = async (handle: Handle, units: Unit[]) => [
      ...(await freeInSandbox(handle, units, names, restarted)),
      ...(await sandboxes.of(id).backend.workspaces.inUse(sessions.get(id), units)),
    ];
    const restore = (handle: Handle) =>
      snapshots.restore(handle, workScope(sessions.get(id)), from, to, {
        findInUse: (units) => findInUse(handle, units),
      });

    let begun: Promise<LeftAlone> | undefined;
    try {
      const present = await recorder
        .take(
          id,
          { label, reason: 'request' },
          { next: async (_, { handle }) => void (await (begun = restore(handle))) },
        )
        .catch((error) => {
          if (begun) throw error;
          // Only files that the turn's own record holds are replaced, so this can still be taken back.
          chat.add(id, {
            kind: 'notice',
            text: 'No checkpoint was taken of the present.',
            detail: messageOf(error),
          });
          return null;
        });
      const left = await (begun ??
        sandboxes.of(id).runJob(async (handle, signal) => {
          await using _ = await suspendProcesses(handle, signal);
          return await restore(handle);
        }));
      const outcome: Undone = { ...left, ...(restarted.size > 0 && { restarted: [...restarted] }) };
      return { present, outcome };
    } finally {
      for (const name of restarted) {
        logs.endLine(id, name);
        logs.append(id, name, 'Restarting, because files that it had open were replaced.\n');
        await services.start(id, name).catch(logged(`Restarting ${name} in ${id}`));
      }
      events.emit('workspaceRestored', id);
    }
  }

  /** A recorded turn, and what undoing it leads to: the files before it, with what the user saved meanwhile. */
  async #recordedTurn(id: string, seq?: number) {
    const { records, snapshots } = this.needs;
    const turn = records.turn(id, seq);
    if (!turn?.before || !turn.after) throw new BerthError('conflict', 'There is no recorded turn to undo.');
    const undoneTree = await snapshots.withTexts(id, WORKSPACE, turn.before, turn.after, turn.saved ?? {});
    return { turn, after: turn.after, undoneTree };
  }

  /** The checkpoint from before a turn, if only a rewind to it would bring back the installed packages. */
  async #rewindForPackages(id: string, turn: RowOf<'end'>, present: StoredCheckpoint | null) {
    const message = this.needs.chat.latest(id, 'user').find(({ seq }) => seq < turn.seq);
    const before = this.needs.history.of(id).find((each) => each.id === message?.checkpoint);
    if (!before || !present) return undefined;
    return (await packagesDiffer(this.needs.snapshots, before.recording, present.recording))
      ? before.id
      : undefined;
  }

  #finish(id: string, turn: RowOf<'end'>, verb: string): void {
    const { chat, records, events } = this.needs;
    chat.put(id, turn);
    const which = turn.seq === records.turn(id)?.seq ? 'your last turn' : 'an earlier turn';
    chat.remember(id, {
      role: 'note',
      text: `The user ${verb} the file changes of ${which}. Read files again before you change them.`,
    });
    events.emit('turnRecorded', id);
  }
}
