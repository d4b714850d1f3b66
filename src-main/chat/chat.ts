import { EventEmitter } from 'node:events';
import { log } from '../common/log.ts';
import { Wakeups } from '../common/wakeups.ts';
import type { ChatState, Item, Kind, Memory, Row, RowOf, ShownRow } from '../model/chat.ts';
import type { Events } from '../model/events.ts';
import type { ChatStore } from '../store/chat.ts';

/** A row that streams is stored and shown this often, which is also the most that a crash loses. */
const FLUSH_MS = 40;
export const PAGE_ROWS = 80;

const NEW_CHAT: ChatState = { queue: [], running: null, allowed: null, choice: {} };

interface ChatEvents {
  row: [id: string, row: ShownRow];
  state: [id: string];
  /** Rows were cut or replaced. */
  reset: [id: string];
}

/** Every session's chat. A row is stored before anybody sees it. */
export class Chat extends EventEmitter<ChatEvents> {
  readonly #unsaved = new Map<Row, string>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: ChatStore,
    private readonly events: Events,
  ) {
    super();
    this.setMaxListeners(0);
  }

  add<Added extends Item>(id: string, item: Added): Added & { seq: number } {
    this.flush();
    const row = { ...item, seq: this.store.add(id, item) };
    this.#show(id, row);
    return row;
  }

  /** Stores a row that the caller has changed, shortly. */
  touch(id: string, row: Row): void {
    this.#unsaved.set(row, id);
    this.#timer ??= setTimeout(() => {
      try {
        this.flush();
      } catch (error) {
        log('Storing the chat', error);
      }
    }, FLUSH_MS);
  }

  put(id: string, row: Row): void {
    this.#unsaved.set(row, id);
    this.flush();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [row, id] of this.#unsaved) {
      this.store.put(id, row);
      this.#unsaved.delete(row);
      this.store.db.onRollback(() => this.#unsaved.set(row, id));
      this.#show(id, row);
    }
  }

  #show(id: string, row: Row): void {
    if (row.kind === 'memory' || row.kind === 'recap') return;
    this.store.db.afterCommit(() => this.emit('row', id, { ...row }));
  }

  get(id: string, seq: number) {
    return this.store.get(id, seq);
  }

  page(id: string, before?: number) {
    const rows = this.store.shown(id, PAGE_ROWS + 1, before);
    return { rows: rows.slice(-PAGE_ROWS), more: rows.length > PAGE_ROWS };
  }

  /** Newest first. */
  latest<K extends Kind>(id: string, kind: K, limit?: number, after?: number): RowOf<K>[] {
    return this.store.latest(id, kind, limit, after);
  }

  memories(id: string): Memory[] {
    const [recap] = this.latest(id, 'recap', 1);
    const since = this.latest(id, 'memory', undefined, recap?.seq).reverse();
    return [...(recap?.memories ?? []), ...since.map(({ memory }) => memory)];
  }

  remember(id: string, memory: Memory): void {
    this.add(id, { kind: 'memory', memory });
  }

  state(id: string): ChatState {
    return this.store.state(id) ?? NEW_CHAT;
  }

  setState(id: string, change: Partial<ChatState>): void {
    this.flush();
    this.store.setState(id, { ...this.state(id), ...change });
    this.store.db.afterCommit(() => {
      this.emit('state', id);
      this.events.emit('agentActivityChanged');
    });
  }

  all(id: string): Row[] {
    this.flush();
    return this.store.all(id);
  }

  lastSeq(id: string): number {
    return this.store.lastSeq(id);
  }

  /** Replaces every row, for the agent too. No turn may be running. */
  replace(id: string, rows: Row[]): void {
    this.flush();
    this.store.replace(id, rows);
    this.store.db.afterCommit(() => {
      this.emit('reset', id);
      this.events.emit('chatReplaced', id);
    });
  }

  /** Yields the latest page, then the rows that change. A slow reader gets fewer batches, never a backlog. */
  async *follow(id: string, signal?: AbortSignal) {
    const changed = new Map<number, ShownRow>();
    let fresh = true;
    const wakeups = new Wakeups(signal);
    const notice = (each: string, row?: ShownRow) => {
      if (each !== id) return;
      if (row) changed.set(row.seq, row);
      wakeups.wake();
    };
    const reset = (each: string) => {
      fresh ||= each === id;
      notice(each);
    };

    this.on('row', notice).on('state', notice).on('reset', reset);

    try {
      while (!signal?.aborted) {
        const { queue, running, allowed, choice } = this.state(id);
        const batch = fresh ? this.page(id) : { rows: [...changed.values()], more: null };
        changed.clear();
        fresh = false;
        // `more` is there only when the rows replace all that came before.
        yield {
          ...batch,
          queue,
          startedAt: running?.startedAt ?? null,
          begun: Boolean(running?.delivered),
          allowed,
          choice,
        };
        await wakeups.next();
      }
    } finally {
      this.off('row', notice).off('state', notice).off('reset', reset);
    }
  }
}
