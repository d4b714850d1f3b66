import type { Database } from './database.ts';

/** The commits that Berth put on a branch for a session. Only these may a later landing or push replace. */
export class LandingStore {
  constructor(private readonly db: Database) {}

  add(sessionId: string, branch: string, commit: string): void {
    this.db.prepare('INSERT OR REPLACE INTO landings VALUES (?, ?, ?)').run(sessionId, branch, commit);
  }

  has(sessionId: string, branch: string, commit: string): boolean {
    const select = 'SELECT 1 FROM landings WHERE session_id = ? AND branch = ? AND commit_id = ?';
    return this.db.prepare(select).get(sessionId, branch, commit) !== undefined;
  }

  branches(sessionId: string): string[] {
    return this.db
      .prepare<[string], string>('SELECT DISTINCT branch FROM landings WHERE session_id = ?')
      .pluck()
      .all(sessionId);
  }

  lastBranch(sessionId: string): string | undefined {
    return this.db
      .prepare<[string], string>('SELECT branch FROM landings WHERE session_id = ? ORDER BY rowid DESC')
      .pluck()
      .get(sessionId);
  }
}
