import type { Database } from './database.ts';

/** Small JSON values by key. Keys that start with `ui/<session id>/` go when that session goes. */
export class PreferenceStore {
  constructor(private readonly db: Database) {}

  get(key: string): unknown {
    const value = this.db
      .prepare<[string], string>('SELECT value FROM preferences WHERE key = ?')
      .pluck()
      .get(key);
    return value === undefined ? undefined : JSON.parse(value);
  }

  set(key: string, value: unknown): void {
    if (value === undefined) this.db.prepare('DELETE FROM preferences WHERE key = ?').run(key);
    else this.db.prepare('INSERT OR REPLACE INTO preferences VALUES (?, ?)').run(key, JSON.stringify(value));
  }

  /** The values below a prefix, by the rest of their key. */
  below(prefix: string): Record<string, unknown> {
    const rows = this.db
      .prepare<[string], { key: string; value: string }>('SELECT * FROM preferences WHERE instr(key, ?) = 1')
      .all(prefix);
    return Object.fromEntries(rows.map(({ key, value }) => [key.slice(prefix.length), JSON.parse(value)]));
  }

  removeBelow(prefix: string): void {
    this.db.prepare('DELETE FROM preferences WHERE instr(key, ?) = 1').run(prefix);
  }
}
