import { setImmediate as nextTick } from 'node:timers/promises';
import type { TurnRecords } from '../agent/turnRecords.ts';
import type { Turns } from '../agent/turns.ts';
import type { Chat } from '../chat/chat.ts';
import { problemOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { RowOf } from '../model/chat.ts';
import { isOver, wayAfterRestart } from '../model/comparison.ts';
import type { Events } from '../model/events.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { ComparisonStore } from '../store/ways.ts';
import { runCheck, sizeOfDiff } from './measure.ts';

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  chat: Chat;
  turns: Turns;
  records: TurnRecords;
  snapshots: Snapshots;
}

/** Takes each way from the queue through its turn to its results. No way waits for another but for a sandbox. */
export class WayRunner {
  readonly #admissions = new Queue();
  /** The measuring of each way's last turn, which its next turn makes out of date. */
  readonly #measuring = new Map<string, AbortController>();
  /** Ways whose turn is under way. */
  readonly #working = new Set<string>();
  #admissionDue = false;
  #closing = false;

  constructor(
    private readonly needs: Needs,
    private readonly store: ComparisonStore,
  ) {
    for (const each of store.all()) store.put({ ...each, ways: each.ways.map(wayAfterRestart) });
    for (const name of ['sessionChanged', 'appSettingsChanged', 'comparisonChanged'] as const)
      needs.events.on(name, () => this.#admitSoon());
    needs.chat.on('state', (id) => this.#follow(id));
    needs.chat.on('row', (id, row) => {
      // Undo turn changes a way's files without a turn.
      if (row.kind === 'end' && row.undone && store.find(id)) this.measure(id);
    });
  }

  #ways() {
    return this.store.all().flatMap(({ ways }) => ways);
  }

  #admitSoon(): void {
    if (this.#admissionDue || !this.#ways().some(({ phase }) => phase === 'queued')) return;
    this.#admissionDue = true;
    this.#admissions
      .run(async () => {
        // A place is given up just after the change that tells of it.
        await nextTick();
        this.#admissionDue = false;
        await this.#admit();
      })
      .catch(logged('Starting ways'));
  }

  async #admit(): Promise<void> {
    const { sandboxes, sessions } = this.needs;
    for (const { id, phase } of this.#ways()) {
      if (phase !== 'queued' || this.#closing || !sessions.has(id)) continue;
      try {
        await sandboxes.startInBackground(id, () => this.#start(id).finally(() => this.#admitSoon()));
      } catch (error) {
        if (problemOf(error).code === 'sandbox-limit') return this.#makeRoom(id);
        this.#fail(id, error);
      }
    }
  }

  /** A way that has finished gives its place to one that waits. The user's own sessions are never paused for it. */
  async #makeRoom(waiting: string): Promise<void> {
    const { sandboxes, sessions } = this.needs;
    const isIdle = (id: string) => {
      const way = this.store.find(id)?.way;
      return way && isOver(way) && sessions.has(id) && sessions.get(id).state.kind === 'ready';
    };
    const sessionId = this.store.find(waiting)?.comparison.sessionId;
    const siblings = this.store.all().flatMap((each) => (each.sessionId === sessionId ? each.ways : []));
    const idle = siblings.find(({ id }) => isIdle(id));
    if (idle) await sandboxes.of(idle.id).sleep(() => (isIdle(idle.id) ? 'paused' : null));
  }

  async #start(id: string): Promise<void> {
    const { sandboxes, turns } = this.needs;
    const { comparison, way } = this.store.find(id) ?? {};
    if (way?.phase !== 'queued') return;
    this.store.update(id, { phase: 'starting', problem: null });
    try {
      await sandboxes.of(id).start();
      if (this.store.find(id)?.way.phase !== 'starting') return;
      if (comparison?.kind === 'before') this.store.update(id, { phase: 'done' });
      else if (!way.message) turns.retry(id);
      else {
        await turns.send(id, way.message);
        this.store.update(id, { message: null });
      }
    } catch (error) {
      this.#fail(id, error);
    }
  }

  #fail(id: string, error: unknown): void {
    if (!this.#closing && this.store.find(id)?.way.phase !== 'stopped')
      this.store.update(id, { phase: 'failed', problem: problemOf(error) });
  }

  /** Follows every turn of a way, also one that the user starts in its chat. */
  #follow(id: string): void {
    const { comparison, way } = this.store.find(id) ?? {};
    if (!way || comparison?.kind !== 'ways' || this.#closing) return;
    const { chat } = this.needs;
    if (chat.state(id).running) {
      if (this.#working.has(id)) return;
      this.#working.add(id);
      this.#measuring.get(id)?.abort();
      this.store.update(id, { phase: 'working', problem: null, check: null });
    } else if (this.#working.delete(id)) {
      const [end] = chat.latest(id, 'end', 1);
      this.store.update(id, { ms: way.ms + (end?.ms ?? 0) });
      this.measure(id, end);
    }
  }

  /** Measures a way's diff and runs the check. `end` is the turn that has just ended, if that is the cause. */
  measure(id: string, end?: RowOf<'end'>): void {
    const { sandboxes, sessions, records, chat } = this.needs;
    const { comparison } = this.store.find(id) ?? {};
    if (comparison?.kind !== 'ways') return;
    const { outcome = 'done', problem = null } = end ?? chat.latest(id, 'end', 1)[0] ?? {};
    this.#measuring.get(id)?.abort();
    const { signal } = this.#measuring.set(id, new AbortController()).get(id) as AbortController;
    const update: ComparisonStore['update'] = (...args) =>
      void (signal.aborted || this.store.update(...args));
    const run = async () => {
      const sandbox = sandboxes.of(id);
      using _ = sandbox.holds.take('job');
      const tree = end?.after ?? (await sandbox.runJob((handle) => records.take(id, handle, signal)));
      update(id, { tree, size: await sizeOfDiff(this.needs.snapshots, records, comparison.base.tree, tree) });
      const command = sessions.get(id).settings.check;
      if (command && outcome === 'done')
        update(id, { check: await runCheck(sandbox.handle, command, signal) });
    };
    update(id, { phase: 'checking', check: null });
    run().then(
      () => update(id, { phase: outcome, problem }),
      (error) => update(id, { phase: outcome, problem: problem ?? problemOf(error) }),
    );
  }

  /** Ends whatever a way is doing, or waits to do. */
  async stop(id: string): Promise<void> {
    const { phase } = this.store.find(id)?.way ?? {};
    if (phase === 'working') return this.needs.turns.stop(id);
    this.#measuring.get(id)?.abort();
    if (phase === 'checking') this.store.update(id, { phase: 'done' });
    if (phase === 'queued' || phase === 'starting') this.store.update(id, { phase: 'stopped' });
  }

  forget(id: string): void {
    this.#measuring.get(id)?.abort();
    this.#measuring.delete(id);
    this.#working.delete(id);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing = true;
    for (const each of this.#measuring.values()) each.abort();
    await this.#admissions.pending();
  }
}
