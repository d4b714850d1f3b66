import type { Entry } from '../files/files.ts';
import type { Database } from './database.ts';

/** For each session. */
const KEPT_DISCARDS = 20;

/** What each discard threw away, so that it can be undone. */
export class DiscardStore {
  constructor(private readonly db: Database) {}

  begin(sessionId: string): number {
    const { lastInsertRowid } = this.db
      .prepare('INSERT INTO discards (session_id) VALUES (?)')
      .run(sessionId);
    this.db
      .prepare(
        'DELETE FROM discards WHERE id IN (SELECT id FROM discards WHERE session_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)',
      )
      .run(sessionId, KEPT_DISCARDS);
    return Number(lastInsertRowid);
  }

  /** `entry` is `null` where the discarded change was a deletion. */
  keep(discard: number, path: string, entry: Entry | null): void {
    this.db
      .prepare('INSERT OR REPLACE INTO discarded VALUES (?, ?, NULL, ?, ?, ?)')
      .run(discard, path, Number(entry?.link ?? false), entry?.mode ?? 0, entry?.bytes ?? null);
  }

  /** Notes what the discard left at each path. */
  finish(discard: number, paths: string[], stamps: string[]): void {
    const update = this.db.prepare('UPDATE discarded SET stamp_after = ? WHERE discard_id = ? AND path = ?');
    this.db.transaction(() => {
      for (const [index, path] of paths.entries()) update.run(stamps[index], discard, path);
    });
  }

  /** Newest first. */
  of(sessionId: string): number[] {
    return this.db
      .prepare<[string], number>('SELECT id FROM discards WHERE session_id = ? ORDER BY id DESC')
      .pluck()
      .all(sessionId);
  }

  /** Those that must be removed again come first, since a file to put back may need their place. */
  files(discard: number) {
    return this.db
      .prepare<[number], { path: string; stampAfter: string | null }>(
        'SELECT path, stamp_after AS stampAfter FROM discarded WHERE discard_id = ? ORDER BY bytes IS NOT NULL',
      )
      .all(discard);
  }

  entry(discard: number, path: string): Entry | null {
    const row = this.db
      .prepare<[number, string], { link: number; mode: number; bytes: Buffer | null }>(
        'SELECT link, mode, bytes FROM discarded WHERE discard_id = ? AND path = ?',
      )
      .get(discard, path);
    return row?.bytes ? { link: row.link === 1, mode: row.mode, bytes: row.bytes } : null;
  }

  remove(discard: number): void {
    this.db.prepare('DELETE FROM discards WHERE id = ?').run(discard);
  }
}
