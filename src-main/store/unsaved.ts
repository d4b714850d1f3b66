import type { Events } from '../model/events.ts';
import type { Database } from './database.ts';

export interface Unsaved {
  text: string;
  /** Of the file that the text was made from; `null` if there was none. */
  hash: string | null;
  encoding: string;
}

/** A window names each text that it stores, and those that this one follows from. */
export interface TextVersions {
  version: string;
  replaces: string[];
}

/**
 * The editor's unsaved text, which outlives the window, the sandbox and Berth's process. A text replaces only the
 * versions that it follows from, so a file has several while windows disagree.
 */
export class UnsavedStore {
  constructor(
    private readonly db: Database,
    private readonly events: Events,
  ) {}

  paths(sessionId: string): string[] {
    return [...new Set(this.versions(sessionId).map(({ path }) => path))];
  }

  /** Oldest first. */
  versions(sessionId: string) {
    return this.db
      .prepare<[string], { path: string; version: string }>(
        'SELECT path, version FROM unsaved WHERE session_id = ? ORDER BY rowid',
      )
      .all(sessionId);
  }

  /** The newest, if no version is named. */
  get(sessionId: string, path: string, version?: string): Unsaved | null {
    const select = `SELECT text, hash, encoding FROM unsaved
      WHERE session_id = ? AND path = ? AND version = coalesce(?, version) ORDER BY rowid DESC`;
    return this.db.prepare<unknown[], Unsaved>(select).get(sessionId, path, version ?? null) ?? null;
  }

  set(
    sessionId: string,
    path: string,
    unsaved: Unsaved | null,
    { version, replaces }: TextVersions = { version: '', replaces: [''] },
  ): void {
    this.db.transaction(() => {
      this.db
        .prepare(
          'DELETE FROM unsaved WHERE session_id = ? AND path = ? AND version IN (SELECT value FROM json_each(?))',
        )
        .run(sessionId, path, JSON.stringify(replaces));
      if (unsaved)
        this.db
          .prepare('INSERT OR REPLACE INTO unsaved VALUES (?, ?, ?, ?, ?, ?)')
          .run(sessionId, path, version, unsaved.hash, unsaved.encoding, unsaved.text);
    });
    this.events.emit('unsavedTextChanged', sessionId);
  }
}
