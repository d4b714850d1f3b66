import type { ChatState, Item, Kind, Row, RowOf, ShownRow } from '../model/chat.ts';
import type { Database } from './database.ts';
import { FORMATS } from './formats.ts';

const END = Number.MAX_SAFE_INTEGER;

/** Each session's chat, as rows in order. */
export class ChatStore {
  constructor(readonly db: Database) {}

  #rows<Found extends Row>(where: string, ...values: unknown[]): Found[] {
    return this.db
      .prepare<unknown[], { seq: number; record: string }>(`SELECT seq, record FROM chat_rows WHERE ${where}`)
      .all(...values)
      .flatMap(({ seq, record }) => {
        const item = FORMATS.chatRow.parseIfSound(record);
        return item ? ({ ...item, seq } as Found) : [];
      });
  }

  add(id: string, item: Item): number {
    // Not `get`, which stops at the first row and so never hears that the write failed.
    return this.db
      .prepare(
        `INSERT INTO chat_rows
         VALUES (:id, (SELECT coalesce(max(seq), 0) + 1 FROM chat_rows WHERE session_id = :id), :kind, :record)
         RETURNING seq`,
      )
      .pluck()
      .all({ id, kind: item.kind, record: FORMATS.chatRow.stringify(item) })[0] as number;
  }

  put(id: string, { seq, ...item }: Row): void {
    this.db
      .prepare('UPDATE chat_rows SET record = ? WHERE session_id = ? AND seq = ?')
      .run(FORMATS.chatRow.stringify(item), id, seq);
  }

  get(id: string, seq: number): Row | undefined {
    return this.#rows('session_id = ? AND seq = ?', id, seq)[0];
  }

  /** The last rows that the user sees before a place, oldest first. */
  shown(id: string, limit: number, before = END): ShownRow[] {
    const where = "session_id = ? AND seq < ? AND kind NOT IN ('memory', 'recap') ORDER BY seq DESC LIMIT ?";
    return this.#rows<ShownRow>(where, id, before, limit).reverse();
  }

  /** Rows of one kind, newest first. */
  latest<K extends Kind>(id: string, kind: K, limit = END, after = 0): RowOf<K>[] {
    return this.#rows(
      'session_id = ? AND kind = ? AND seq > ? ORDER BY seq DESC LIMIT ?',
      id,
      kind,
      after,
      limit,
    );
  }

  all(id: string): Row[] {
    return this.#rows('session_id = ? ORDER BY seq', id);
  }

  lastSeq(id: string): number {
    return this.db
      .prepare('SELECT coalesce(max(seq), 0) FROM chat_rows WHERE session_id = ?')
      .pluck()
      .get(id) as number;
  }

  replace(id: string, rows: Row[]): void {
    const insert = this.db.prepare('INSERT INTO chat_rows VALUES (?, ?, ?, ?)');
    this.db.transaction(() => {
      this.db.prepare('DELETE FROM chat_rows WHERE session_id = ?').run(id);
      for (const { seq, ...item } of rows) insert.run(id, seq, item.kind, FORMATS.chatRow.stringify(item));
    });
  }

  state(id: string): ChatState | undefined {
    const record = this.db
      .prepare<[string], string>('SELECT record FROM chats WHERE session_id = ?')
      .pluck()
      .get(id);
    return record === undefined ? undefined : FORMATS.chatState.parseIfSound(record);
  }

  setState(id: string, state: ChatState): void {
    this.db.prepare('INSERT OR REPLACE INTO chats VALUES (?, ?)').run(id, FORMATS.chatState.stringify(state));
  }
}
