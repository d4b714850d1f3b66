import type { Database } from './database.ts';

export interface Unsaved {
  text: string;
  /** Of the file that the text was made from; `null` if there was none. */
  hash: string | null;
  encoding: string;
}

/** The editor's unsaved text, which outlives the window, the sandbox and Berth's process. */
export class UnsavedStore {
  constructor(private readonly db: Database) {}

  paths(sessionId: string): string[] {
    return this.db
      .prepare<[string], string>('SELECT path FROM unsaved WHERE session_id = ?')
      .pluck()
      .all(sessionId);
  }

  get(sessionId: string, path: string): Unsaved | null {
    const select = 'SELECT text, hash, encoding FROM unsaved WHERE session_id = ? AND path = ?';
    return this.db.prepare<[string, string], Unsaved>(select).get(sessionId, path) ?? null;
  }

  set(sessionId: string, path: string, unsaved: Unsaved | null): void {
    if (!unsaved)
      this.db.prepare('DELETE FROM unsaved WHERE session_id = ? AND path = ?').run(sessionId, path);
    else
      this.db
        .prepare('INSERT OR REPLACE INTO unsaved VALUES (?, ?, ?, ?, ?)')
        .run(sessionId, path, unsaved.hash, unsaved.encoding, unsaved.text);
  }
}
