import path from 'node:path';
import { toBytes } from '../common/fileNames.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { Scope } from '../protocol/snapshotTree.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Home } from '../store/home.ts';
import type { SnapshotStore } from '../store/snapshots.ts';
import { type ApplyOptions, apply } from './apply.ts';
import { capture } from './capture.ts';
import { findDatabases } from './databases.ts';
import { compare, type Difference } from './difference.ts';
import { TreeLookup, withFile } from './lookup.ts';
import { type Narrowed, narrow } from './narrow.ts';
import { Objects } from './objects.ts';
import { rebuild } from './rebuild.ts';

/** Folders whose narrowed form is remembered; about 20 MB. */
const MAX_NARROWED = 100_000;

export const snapshotFolder = (home: Home): string => path.join(home.data, 'snapshots');

/** Snapshots of folders in sandboxes, in one store for all sessions. Each is named by the hash of its tree. */
export class Snapshots {
  readonly #objects: Objects;
  /** A guest remembers one scan per root and kind. */
  readonly #scans = new Queue();
  readonly #sweeps = new Queue();
  readonly #users = new Set<Promise<unknown>>();
  readonly #narrowed: Narrowed = new Map();
  #sweep: Promise<void>;

  constructor(
    home: Home,
    private readonly store: SnapshotStore,
  ) {
    this.#objects = new Objects(snapshotFolder(home));
    this.#sweep = this.#objects.finishSweep().catch(logged('Clearing snapshots'));
  }

  #use<T>(job: () => Promise<T>): Promise<T> {
    const running = this.#sweep.then(job).finally(() => this.#users.delete(running));
    this.#users.add(running);
    return running;
  }

  /** The session keeps the snapshot until `keepOnly` leaves it out, or the session goes. */
  take(
    sessionId: string,
    handle: Handle,
    scope: Scope,
    signal?: AbortSignal,
    { keptAs = scope.root, tally }: { keptAs?: string; tally?: { bytes: number } } = {},
  ): Promise<string> {
    const job = () =>
      this.#add(sessionId, keptAs, () => capture(this.#objects, handle, scope, signal, tally));
    return this.#scans.run(job, `${sessionId} ${Boolean(scope.exact)} ${scope.root}`, signal);
  }

  #add(sessionId: string, keptAs: string, make: () => Promise<string>): Promise<string> {
    return this.#use(async () => {
      this.#objects.age();
      const tree = await make();
      this.store.keep(sessionId, keptAs, tree);
      return tree;
    });
  }

  /** What a snapshot with this scope would be, made from an exact one. */
  narrow(sessionId: string, tree: string, scope: Scope, keptAs: string): Promise<string> {
    if (this.#narrowed.size > MAX_NARROWED) this.#narrowed.clear();
    return this.#add(sessionId, keptAs, () => narrow(this.#objects, tree, scope, this.#narrowed));
  }

  /** Stores text as a snapshot of one file. */
  takeText(sessionId: string, keptAs: string, text: string | Uint8Array): Promise<string> {
    return this.#add(sessionId, keptAs, async () => {
      const bytes = Buffer.from(text);
      const ref = await this.#objects.putBlob(bytes);
      return this.#objects.putTree([{ name: 'text', kind: 'file', mode: 0, size: bytes.length, ref }]);
    });
  }

  /** Stores what a snapshot has at a path as a snapshot of one entry, or of none. */
  takeEntry(sessionId: string, keptAs: string, tree: string, path: string): Promise<string> {
    return this.#add(sessionId, keptAs, async () => {
      const entry = await new TreeLookup(this.#objects, tree).at(toBytes(path));
      return this.#objects.putTree(entry ? [entry] : []);
    });
  }

  readText(tree: string): Promise<string> {
    return this.#use(async () =>
      String(await this.#objects.blob((await this.#objects.tree(tree))[0]?.ref ?? '')),
    );
  }

  /**
   * `tree` with the results of `takeText` and `takeEntry` put in, by their paths. A text that is new to it has the mode
   * that `other` gives it, and a path is taken out only if `other` lacks it too.
   */
  withTexts(
    sessionId: string,
    keptAs: string,
    tree: string,
    other: string,
    texts: Record<string, string>,
  ): Promise<string> {
    const objects = this.#objects;
    return this.#add(sessionId, keptAs, async () => {
      const lookups = [tree, other].map((each) => new TreeLookup(objects, each));
      let result = tree;
      for (const [path, text] of Object.entries(texts).sort(([a], [b]) => a.length - b.length)) {
        const bytes = toBytes(path);
        const entries = await Promise.all(lookups.map((each) => each.at(bytes)));
        const mode = entries.find((each) => each?.kind === 'file')?.mode ?? 0o644;
        const [file] = await objects.tree(text);
        const isText = file?.kind === 'file' && file.mode === 0;
        if (file || !entries[1])
          result = await withFile(objects, result, bytes, isText ? { ...file, mode } : (file ?? null));
      }
      return result;
    });
  }

  has(tree: string): boolean {
    return this.#objects.has('trees', tree);
  }

  /** Makes a folder that nothing else is using exactly as `to` has it. Gives the inherited paths that it lacks. */
  rebuild(handle: Handle, root: string, from: string | null, to: string, signal?: AbortSignal) {
    return this.#use(() => rebuild(this.#objects, handle, root, from, to, signal));
  }

  compare(from: string, to: string, only?: 'left out') {
    return this.#use(() => compare(this.#objects, from, to, only));
  }

  databases(from: string, to: string, differences: Difference[]) {
    return this.#use(() => findDatabases(this.#objects, from, to, differences));
  }

  read(hash: string): Promise<Buffer> {
    return this.#use(() => this.#objects.blob(hash));
  }

  /** Changes what differs between two snapshots, and only where the sandbox still has it as `from` does. */
  restore(handle: Handle, scope: Scope, from: string, to: string, options?: ApplyOptions) {
    return this.#use(() => apply(this.#objects, handle, scope, [from, to], options));
  }

  /** Lets a session keep snapshots that are kept already, which costs no space. */
  keep(sessionId: string, keptAs: string, trees: string[]): void {
    for (const tree of trees) this.store.keep(sessionId, keptAs, tree);
  }

  /** Gives up a session's other snapshots of this root. `sweep` frees their space. */
  keepOnly(sessionId: string, root: string, trees: string[]): void {
    this.store.keepOnly(sessionId, root, trees);
  }

  /** Resolves when all that was stored would outlast a power cut. */
  flush(): Promise<void> {
    return this.#objects.flush();
  }

  /** Frees what no session keeps. It waits for a quiet moment, since a user of the store may be waiting for a later one. */
  sweep(): Promise<void> {
    return this.#sweeps.run(async () => {
      await this.#sweep;
      while (this.#users.size > 0) await Promise.allSettled(this.#users);
      this.#sweep = Promise.try(() => this.#objects.keepOnly(this.store.trees())).catch(
        logged('Clearing snapshots'),
      );
      await this.#sweep;
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#sweeps.pending();
    await this.#sweep;
  }
}
