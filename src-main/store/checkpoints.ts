import type { StoredCheckpoint } from '../model/checkpoint.ts';
import type { Database } from './database.ts';
import { FORMATS } from './formats.ts';

export class CheckpointStore {
  constructor(private readonly db: Database) {}

  /** Oldest first. */
  of(sessionId: string): StoredCheckpoint[] {
    return this.db
      .prepare<[string], string>('SELECT record FROM checkpoints WHERE session_id = ? ORDER BY rowid')
      .pluck()
      .all(sessionId)
      .map((record) => FORMATS.checkpoint.parse(record));
  }

  put(sessionId: string, checkpoint: StoredCheckpoint): void {
    this.db
      .prepare('INSERT INTO checkpoints VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record')
      .run(sessionId, checkpoint.id, FORMATS.checkpoint.stringify(checkpoint));
  }

  remove(sessionId: string, id: string): void {
    this.db.prepare('DELETE FROM checkpoints WHERE session_id = ? AND id = ?').run(sessionId, id);
  }

  /** All that `change` writes to the database, through any store, happens or none of it does. */
  transaction(change: () => void): void {
    this.db.transaction(change);
  }
}
