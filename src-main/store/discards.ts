import type { FileEntry } from '../model/fileEntry.ts';
import type { Database } from './database.ts';

/** For each session. */
const KEPT_DISCARDS = 20;

/** What each discard, or delete in the file tree, threw away, so that it can be undone. */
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

  /** An entry is `null` where the discarded change was a deletion. */
  keep(discard: number, entries: [path: string, entry: FileEntry | null][]): void {
    const insert = this.db.prepare('INSERT OR REPLACE INTO discarded VALUES (?, ?, NULL, ?, ?, ?, ?)');
    this.db.transaction(() => {
      for (const [path, entry] of entries)
        insert.run(
          discard,
          path,
          Number(entry?.link ?? false),
          entry?.mode ?? 0,
          entry?.bytes ?? null,
          Number(entry?.folder ?? false),
        );
    });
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

  /** Those that must be removed again come first, since a file to put back may need their place. Folders come last, the deepest first, since they may be read-only. */
  files(discard: number) {
    return this.db
      .prepare<[number], { path: string; stampAfter: string | null; folder: number }>(
        'SELECT path, stamp_after AS stampAfter, folder FROM discarded WHERE discard_id = ? ORDER BY bytes IS NOT NULL, folder, rowid DESC',
      )
      .all(discard);
  }

  entry(discard: number, path: string): FileEntry | null {
    const row = this.db
      .prepare<[number, string], { link: number; folder: number; mode: number; bytes: Buffer | null }>(
        'SELECT link, folder, mode, bytes FROM discarded WHERE discard_id = ? AND path = ?',
      )
      .get(discard, path);
    return row?.bytes
      ? { link: row.link === 1, folder: row.folder === 1, mode: row.mode, bytes: row.bytes }
      : null;
  }

  remove(discard: number): void {
    this.db.prepare('DELETE FROM discards WHERE id = ?').run(discard);
  }
}
