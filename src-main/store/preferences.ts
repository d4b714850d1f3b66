import type { Database } from './database.ts';
import type { RecordFormat } from './recordFormat.ts';

/** Small JSON values by key. Keys that start with `ui/<session id>/` go when that session goes. */
export class PreferenceStore {
  constructor(private readonly db: Database) {}

  get(key: string): unknown {
    const value = this.#text(key);
    return value === undefined ? undefined : JSON.parse(value);
  }

  set(key: string, value: unknown): void {
    if (value === undefined) this.db.prepare('DELETE FROM preferences WHERE key = ?').run(key);
    else this.#put(key, JSON.stringify(value));
  }

  /** A value of Berth's own, checked. One that cannot be read counts as not set. */
  read<Value>(key: string, format: RecordFormat<Value>): Value | undefined {
    const text = this.#text(key);
    return text === undefined ? undefined : format.parseIfSound(text);
  }

  write<Value>(key: string, format: RecordFormat<Value>, value: Value): void {
    this.#put(key, format.stringify(value));
  }

  #text(key: string): string | undefined {
    return this.db.prepare<[string], string>('SELECT value FROM preferences WHERE key = ?').pluck().get(key);
  }

  #put(key: string, text: string): void {
    this.db.prepare('INSERT OR REPLACE INTO preferences VALUES (?, ?)').run(key, text);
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
