import type { Database } from './database.ts';

/** Which trees of the snapshot store each session keeps. */
export class SnapshotStore {
  constructor(private readonly db: Database) {}

  keep(sessionId: string, root: string, tree: string): void {
    this.db.prepare('INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?)').run(sessionId, root, tree);
  }

  keepOnly(sessionId: string, root: string, trees: string[]): void {
    this.db
      .prepare(
        'DELETE FROM snapshots WHERE session_id = ? AND root = ? AND tree NOT IN (SELECT value FROM json_each(?))',
      )
      .run(sessionId, root, JSON.stringify(trees));
  }

  trees(): string[] {
    return this.db.prepare<[], string>('SELECT DISTINCT tree FROM snapshots').pluck().all();
  }
}
