import { Queue } from '../common/queue.ts';
import type { StoredCheckpoint } from '../model/checkpoint.ts';
import type { Events } from '../model/events.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Inside } from '../sandbox/startSteps.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { CheckpointHistory, Draft } from './history.ts';
import { layersOf, record } from './record.ts';
import { filesScope, KEPT_AS } from './scopes.ts';

interface Needs {
  sandboxes: Sandboxes;
  events: Events;
  snapshots: Snapshots;
  history: CheckpointHistory;
}

interface Options {
  signal?: AbortSignal;
  /** Runs while the sandbox's processes are still suspended. */
  next?(checkpoint: StoredCheckpoint, inside: Inside): Promise<void>;
}

/** Takes checkpoints, one at a time in each session. */
export class Recorder {
  readonly #queue = new Queue();
  /** Sessions whose guest has read their files, so that only what changes is read again. */
  readonly #warm = new Set<string>();

  readonly #tallies = new Map<string, { bytes: number }>();

  constructor(private readonly needs: Needs) {
    needs.events.on('sandboxRemoved', (id) => this.#tallies.delete(id));
    for (const event of ['guestStarted', 'sandboxRemoved'] as const)
      needs.events.on(event, (id: string) => this.#warm.delete(id));
  }

  /** What a session has added to the store since its last checkpoint. */
  tally(id: string): { bytes: number } {
    const tally = this.#tallies.get(id) ?? { bytes: 0 };
    this.#tallies.set(id, tally);
    return tally;
  }

  /** Runs a job during which none of the session's trees are given up. */
  steady<T>(id: string, job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#queue.run(job, id, signal);
  }

  /** Starts the sandbox if it is down, since a machine's own changes can be read only from inside. */
  take(
    id: string,
    draft: Pick<Draft, 'label' | 'reason' | 'seq'>,
    { signal, next }: Options = {},
  ): Promise<StoredCheckpoint> {
    const { sandboxes, snapshots, history } = this.needs;
    const sandbox = sandboxes.of(id);
    const within = (inside: Inside): Inside => ({
      ...inside,
      task: { ...inside.task, signal: AbortSignal.any([inside.task.signal, ...(signal ? [signal] : [])]) },
    });
    const job = async () => {
      using _ = sandbox.holds.take('job');
      const tally = this.tally(id);
      if (!this.#warm.has(id))
        await this.#readAhead(within(await sandbox.exclusively(async (inside) => inside)), tally);
      return await sandbox.exclusively(async (inside) => {
        const checkpoint = await record(snapshots, within(inside), tally, async (recording) => {
          const added = history.add(id, { ...draft, recording, bytes: tally.bytes });
          tally.bytes = 0;
          await next?.(added, inside);
          return added;
        });
        await history.prune(id);
        return checkpoint;
      });
    };
    return this.steady(id, job, signal);
  }

  /** The first reading is the long one, so it is done while everything runs. */
  async #readAhead({ task, machine }: Inside, tally: { bytes: number }): Promise<void> {
    const session = task.session();
    const { handle } = this.needs.sandboxes.of(session.id);
    const { root, folders } = await layersOf(machine);
    for (const scope of [filesScope(session), root, ...folders.map((each) => each.scope)]) {
      await this.needs.snapshots.take(session.id, handle, scope, task.signal, { keptAs: KEPT_AS, tally });
    }
    this.#warm.add(session.id);
  }
}
