import { Queue } from '../common/queue.ts';
import type { Foundation } from '../foundation.ts';
import type { Inside } from '../sandbox/context.ts';
import { removeResources } from '../sandbox/reconcile.ts';

import type { Stored } from './checkpoint.ts';
import type { Draft, Ledger } from './ledger.ts';
import { layersOf, record } from './record.ts';
import { filesScope, KEPT_AS } from './scopes.ts';
import type { Snapshots } from './snapshots.ts';

interface Parts extends Pick<Foundation, 'sessions' | 'sandboxes'> {
  snapshots: Snapshots;
  ledger: Ledger;
}

interface Options {
  signal?: AbortSignal;
  /** Runs while the sandbox is still held. */
  next?(checkpoint: Stored, inside: Inside): Promise<void>;
}

/** Takes checkpoints, one at a time in each session. */
export class Recorder {
  readonly #queue = new Queue();
  /** Sessions whose guest has read their files, so that only what changes is read again. */
  readonly #warm = new Set<string>();

  readonly #tallies = new Map<string, { bytes: number }>();

  constructor(private readonly parts: Parts) {
    parts.sandboxes.on('removed', (id) => this.#tallies.delete(id));
    for (const event of ['linked', 'removed'] as const)
      parts.sandboxes.on(event, (id: string) => this.#warm.delete(id));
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

  /** Starts the sandbox if it is down, since a container's own changes can be read only from inside. */
  take(
    id: string,
    draft: Pick<Draft, 'label' | 'reason' | 'seq'>,
    { signal, next }: Options = {},
  ): Promise<Stored> {
    const { sandboxes, snapshots, ledger } = this.parts;
    const sandbox = sandboxes.of(id);
    const within = (inside: Inside): Inside => ({
      ...inside,
      work: { ...inside.work, signal: AbortSignal.any([inside.work.signal, ...(signal ? [signal] : [])]) },
    });
    const job = async () => {
      using _ = sandbox.holds.take('job');
      const tally = this.tally(id);
      if (!this.#warm.has(id))
        await this.#readAhead(within(await sandbox.alone(async (inside) => inside)), tally);
      return await sandbox.alone(async (inside) => {
        const checkpoint = await record(snapshots, within(inside), tally, async (recording) => {
          const added = ledger.add(id, { ...draft, recording, bytes: tally.bytes });
          tally.bytes = 0;
          await next?.(added, inside);
          return added;
        });
        await removeResources(inside.work.podman, ledger.prune(id));
        return checkpoint;
      });
    };
    return this.steady(id, job, signal);
  }

  /** The first reading is the long one, so it is done while everything runs. */
  async #readAhead({ work, mounted }: Inside, tally: { bytes: number }): Promise<void> {
    const session = work.session();
    const { handle } = this.parts.sandboxes.of(session.id);
    const { root, folders } = await layersOf(work, mounted);
    for (const scope of [filesScope(session), root, ...folders.map((each) => each.scope)]) {
      await this.parts.snapshots.take(session.id, handle, scope, work.signal, { keptAs: KEPT_AS, tally });
    }
    this.#warm.add(session.id);
  }
}
