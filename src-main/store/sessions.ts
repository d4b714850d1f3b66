import type { Changes } from '../common/changes.ts';
import { BerthError } from '../common/errors.ts';
import type { Session } from '../sessions/session.ts';
import type { Database } from './database.ts';

/** Sessions are read on every call into a sandbox, so they are kept in memory and written through. */
export class SessionStore {
  readonly #byId = new Map<string, Session>();

  constructor(
    private readonly db: Database,
    private readonly changes: Changes,
  ) {
    for (const record of db.prepare<[], string>('SELECT record FROM sessions ORDER BY rowid').pluck().all()) {
      const session: Session = JSON.parse(record);
      this.#byId.set(session.id, session);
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
    return this.isStored(id) && !this.#byId.get(id)?.deletedAt;
  }

  /** Also true of a recently deleted session, whose things must stay. */
  isStored(id: string): boolean {
    return this.#byId.has(id);
  }

  get(id: string): Session {
    const session = this.#byId.get(id);
    if (session && !session.deletedAt) return session;
    throw new BerthError('not-found', `There is no session "${id}".`, {
      fix:
        session && !session.deleting
          ? `It was deleted. \`berth restore ${id}\` brings it back.`
          : '`berth ls` lists the sessions.',
    });
  }

  add(session: Session): void {
    this.db
      .prepare('INSERT INTO sessions VALUES (?, ?, ?)')
      .run(session.id, session.slug, JSON.stringify(session));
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
    for (const session of [...this.#byId.values()]) this.#write(JSON.parse(change(JSON.stringify(session))));
  }

  remove(id: string): void {
    this.db.prepare('DELETE FROM sessions WHERE id = ?').run(id);
    this.#cache(id, undefined);
  }

  #write(session: Session): Session {
    this.db.prepare('UPDATE sessions SET record = ? WHERE id = ?').run(JSON.stringify(session), session.id);
    this.#cache(session.id, session);
    return session;
  }

  /** Follows a write, and goes back if its transaction does. */
  #cache(id: string, session: Session | undefined): void {
    const put = (value: Session | undefined) => (value ? this.#byId.set(id, value) : this.#byId.delete(id));
    const before = this.#byId.get(id);
    put(session);
    this.db.onRollback(() => put(before));
    this.db.afterCommit(() => this.changes.announce('sessions', id));
  }
}
