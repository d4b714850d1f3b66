import { BerthError } from '../common/errors.ts';
import { log } from '../common/log.ts';
import type { Events } from '../model/events.ts';
import type { Session } from '../model/session.ts';
import type { Database } from './database.ts';
import { FORMATS } from './formats.ts';

/** Sessions are read on every call into a sandbox, so they are kept in memory and written through. */
export class SessionStore {
  readonly #byId = new Map<string, Session>();
  /** Why each of these could not be read. All that they have stays untouched. */
  readonly #unreadable = new Map<string, unknown>();

  constructor(
    private readonly db: Database,
    private readonly events: Events,
  ) {
    const rows = db
      .prepare<[], { id: string; record: string }>('SELECT id, record FROM sessions ORDER BY rowid')
      .all();
    for (const { id, record } of rows) {
      try {
        this.#byId.set(id, FORMATS.session.parse(record));
      } catch (error) {
        this.#unreadable.set(id, error);
        log(`Reading the session ${id}`, error);
      }
    }
  }

  all(): Session[] {
    return [...this.#byId.values()].filter(({ deletedAt }) => !deletedAt);
  }

  /** Recently deleted. To `all`, `has`, `get` and `update` these do not exist. */
  deleted(): Session[] {
    return [...this.#byId.values()].filter(({ deletedAt }) => deletedAt);
  }

  has(id: string): boolean {
    return this.#byId.has(id) && !this.#byId.get(id)?.deletedAt;
  }

  /** The ids of those whose record is damaged, or is of a newer Berth. */
  unreadable(): string[] {
    return [...this.#unreadable.keys()];
  }

  /** Also true of a session that is recently deleted or cannot be read, whose things must stay. */
  isStored(id: string): boolean {
    return this.#byId.has(id) || this.#unreadable.has(id);
  }

  get(id: string): Session {
    const session = this.#byId.get(id);
    if (session && !session.deletedAt) return session;
    throw (
      this.#unreadable.get(id) ??
      new BerthError('not-found', `There is no session "${id}".`, {
        fix:
          session && !session.deleting
            ? `It was deleted. \`berth restore ${id}\` brings it back.`
            : '`berth ls` lists the sessions.',
      })
    );
  }

  add(session: Session): void {
    this.db
      .prepare('INSERT INTO sessions VALUES (?, ?, ?)')
      .run(session.id, session.slug, FORMATS.session.stringify(session));
    this.#cache(session.id, session);
  }

  update(id: string, change: Partial<Omit<Session, 'id' | 'slug'>>): Session {
    return this.#write({ ...this.get(id), ...change });
  }

  /** Changes a recently deleted session. */
  setDeleted(id: string, change: Pick<Session, 'deletedAt' | 'deleting'>): Session {
    return this.#write({ ...(this.#byId.get(id) ?? this.get(id)), ...change });
  }

  /** Passes every record, as JSON, through `change`. */
  rewrite(change: (record: string) => string): void {
    for (const session of [...this.#byId.values()])
      this.#write(FORMATS.session.parse(change(FORMATS.session.stringify(session))));
    const select = this.db.prepare<[string], string>('SELECT record FROM sessions WHERE id = ?').pluck();
    const update = this.db.prepare('UPDATE sessions SET record = ? WHERE id = ?');
    for (const id of this.unreadable()) update.run(change(select.get(id) ?? ''), id);
  }

  remove(id: string): void {
    this.db.prepare('DELETE FROM sessions WHERE id = ?').run(id);
    this.#cache(id, undefined);
  }

  #write(session: Session): Session {
    this.db
      .prepare('UPDATE sessions SET record = ? WHERE id = ?')
      .run(FORMATS.session.stringify(session), session.id);
    this.#cache(session.id, session);
    return session;
  }

  /** Updates the cache after a write, and reverts it if the transaction rolls back. */
  #cache(id: string, session: Session | undefined): void {
    const put = (value: Session | undefined) => (value ? this.#byId.set(id, value) : this.#byId.delete(id));
    const before = this.#byId.get(id);
    put(session);
    this.db.onRollback(() => put(before));
    this.db.afterCommit(() => this.events.emit('sessionChanged', id));
  }
}
