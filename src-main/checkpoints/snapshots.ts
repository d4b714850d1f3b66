import path from 'node:path';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Home } from '../store/home.ts';
import type { SnapshotStore } from '../store/snapshots.ts';
import { capture } from './capture.ts';
import { apply, compare } from './difference.ts';
import { Objects } from './objects.ts';
import type { Scope } from './tree.ts';

/** Snapshots of folders in sandboxes, in one store for all sessions. Each is named by the hash of its tree. */
export class Snapshots {
  readonly #objects: Objects;
  /** A guest remembers one scan per root. */
  readonly #scans = new Queue();
  readonly #users = new Set<Promise<unknown>>();
  #sweep: Promise<void>;

  constructor(
    home: Home,
    private readonly store: SnapshotStore,
  ) {
    this.#objects = new Objects(path.join(home.data, 'snapshots'));
    this.#sweep = this.#objects.finishSweep().catch(logged('Clearing snapshots'));
  }

  #use<T>(job: () => Promise<T>): Promise<T> {
    const running = this.#sweep.then(job).finally(() => this.#users.delete(running));
    this.#users.add(running);
    return running;
  }

  /** The session keeps the snapshot until `keepOnly` leaves it out, or the session goes. */
  take(sessionId: string, handle: Handle, scope: Scope, signal?: AbortSignal): Promise<string> {
    const job = async () => {
      const tree = await capture(this.#objects, handle, scope, signal);
      this.store.keep(sessionId, scope.root, tree);
      return tree;
    };
    return this.#scans.run(() => this.#use(job), `${sessionId} ${scope.root}`, signal);
  }

  compare(from: string, to: string) {
    return this.#use(() => compare(this.#objects, from, to));
  }

  read(hash: string): Promise<Buffer> {
    return this.#use(() => this.#objects.blob(hash));
  }

  /** Changes what differs between two snapshots, and only where the sandbox still has it as `from` does. */
  restore(handle: Handle, scope: Scope, from: string, to: string) {
    return this.#use(async () => apply(this.#objects, handle, scope, await compare(this.#objects, from, to)));
  }

  /** Lets another session keep all of one's snapshots, which costs no space. */
  share(fromSession: string, toSession: string): void {
    this.store.share(fromSession, toSession);
  }

  /** Gives up a session's other snapshots of this root. `sweep` frees their space. */
  keepOnly(sessionId: string, root: string, trees: string[]): void {
    this.store.keepOnly(sessionId, root, trees);
  }

  /** Frees what no session keeps. */
  sweep(): Promise<void> {
    this.#sweep = Promise.allSettled([this.#sweep, ...this.#users])
      .then(() => this.#objects.keepOnly(this.store.trees()))
      .catch(logged('Clearing snapshots'));
    return this.#sweep;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#sweep;
  }
}
