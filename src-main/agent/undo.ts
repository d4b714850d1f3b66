import type { LeftAlone, Unit } from '../checkpoints/apply.ts';
import type { Stored } from '../checkpoints/checkpoint.ts';
import { inUseOnHost } from '../checkpoints/hostHolders.ts';
import { tellWhatWasLeft } from '../checkpoints/notices.ts';
import { packagesDiffer } from '../checkpoints/packages.ts';
import { holdStill } from '../checkpoints/record.ts';
import { freeInSandbox } from '../checkpoints/sandboxHolders.ts';
import { workScope } from '../checkpoints/scopes.ts';
import { BerthError, messageOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { WORKSPACE } from '../guest/layout.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { RowOf, Undone } from './items.ts';
import type { Crew } from './turn.ts';

/** Makes files as `to` has them while no process runs, after a checkpoint, and restarts the services that had them open. */
async function restoreFiles(crew: Crew, id: string, label: string, from: string, to: string) {
  const { sessions, sandboxes, services, snapshots, recorder, chat, logs, changes } = crew;
  const names = services.list(id).map(({ name }) => name);
  const restarted = new Set<string>();
  const findInUse = async (handle: Handle, units: Unit[]) => [
    ...(await freeInSandbox(handle, units, names, restarted)),
    ...(await inUseOnHost(sessions.get(id).workspace.path, units)),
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
      sandboxes.of(id).upkeep(async (handle, signal) => {
        await using _ = await holdStill(handle, signal);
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
    for (const topic of ['files', 'git']) changes.announce(topic, id);
  }
}

/** A recorded turn, and what undoing it leads to: the files before it, with what the user saved meanwhile. */
async function recordedTurn({ records, snapshots }: Crew, id: string, seq?: number) {
  const turn = records.turn(id, seq);
  if (!turn?.before || !turn.after) throw new BerthError('conflict', 'There is no recorded turn to undo.');
  const undoneTree = await snapshots.withTexts(id, WORKSPACE, turn.before, turn.after, turn.saved ?? {});
  return { turn, after: turn.after, undoneTree };
}

/** The checkpoint from before a turn, if only a rewind to it would bring back the installed packages. */
async function rewindForPackages(crew: Crew, id: string, turn: RowOf<'end'>, present: Stored | null) {
  const message = crew.chat.latest(id, 'user').find(({ seq }) => seq < turn.seq);
  const before = crew.ledger.of(id).find((each) => each.id === message?.checkpoint);
  if (!before || !present) return undefined;
  return (await packagesDiffer(crew.snapshots, before.recording, present.recording)) ? before.id : undefined;
}

function finish({ chat, records, changes }: Crew, id: string, turn: RowOf<'end'>, verb: string): void {
  chat.put(id, turn);
  const which = turn.seq === records.turn(id)?.seq ? 'your last turn' : 'an earlier turn';
  chat.remember(id, {
    role: 'note',
    text: `The user ${verb} the file changes of ${which}. Read files again before you change them.`,
  });
  changes.announce('agent.turn', id);
}

/** Takes back what a turn, by default the last, did to the workspace. Call it between turns. */
export async function undoTurn(crew: Crew, id: string, seq?: number): Promise<Undone> {
  const { turn, after, undoneTree } = await recordedTurn(crew, id, seq);
  const { present, outcome } = await restoreFiles(crew, id, 'Before undoing a turn', after, undoneTree);
  const rewindTo = await rewindForPackages(crew, id, turn, present).catch(
    logged(`Comparing the packages of ${id}`),
  );
  finish(crew, id, { ...turn, undone: outcome, rewindTo: rewindTo ?? undefined }, 'undid');
  return outcome;
}

/** Brings back what `undoTurn` took away. Call it between turns. */
export async function redoTurn(crew: Crew, id: string, seq?: number): Promise<Undone> {
  if (!crew.records.turn(id, seq)?.undone) throw new BerthError('conflict', 'That turn has not been undone.');
  const { turn, after, undoneTree } = await recordedTurn(crew, id, seq);
  const { outcome } = await restoreFiles(crew, id, 'Before redoing a turn', undoneTree, after);
  // With files in use it stays undone, so that it can be redone again once they are closed.
  finish(
    crew,
    id,
    outcome.inUse ? turn : { ...turn, undone: undefined, rewindTo: undefined },
    'brought back',
  );
  tellWhatWasLeft(crew.chat, id, outcome);
  return outcome;
}
