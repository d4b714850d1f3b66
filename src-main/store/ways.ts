import type { Comparison, ComparisonKind, Way } from '../model/comparison.ts';
import type { Events } from '../model/events.ts';
import type { Database } from './database.ts';
import { FORMATS } from './formats.ts';

/** Every chat row asks whether its session is a way, so comparisons are kept in memory and written through. */
export class ComparisonStore {
  #all: Comparison[] = [];
  /** The sessions that have a comparison which cannot be read. It stays stored. */
  readonly unreadable = new Set<string>();

  constructor(
    private readonly db: Database,
    private readonly events: Events,
  ) {
    const select = 'SELECT session_id AS id, record FROM comparisons ORDER BY rowid';
    for (const { id, record } of db.prepare<[], { id: string; record: string }>(select).all()) {
      const comparison = FORMATS.comparison.parseIfSound(record);
      if (comparison) this.#all.push(comparison);
      else this.unreadable.add(id);
    }
  }

  /** Oldest first. */
  all(): Comparison[] {
    return this.#all;
  }

  get(sessionId: string, kind: ComparisonKind): Comparison | undefined {
    return this.#all.find((each) => each.sessionId === sessionId && each.kind === kind);
  }

  find(wayId: string): { comparison: Comparison; way: Way } | undefined {
    for (const comparison of this.#all) {
      const way = comparison.ways.find(({ id }) => id === wayId);
      if (way) return { comparison, way };
    }
    return undefined;
  }

  put(comparison: Comparison): void {
    const { sessionId, kind } = comparison;
    this.db
      .prepare('INSERT OR REPLACE INTO comparisons VALUES (?, ?, ?)')
      .run(sessionId, kind, FORMATS.comparison.stringify(comparison));
    const old = this.get(sessionId, kind);
    this.#cache(
      sessionId,
      old ? this.#all.map((each) => (each === old ? comparison : each)) : [...this.#all, comparison],
    );
  }

  /** Does nothing if the way has been cleared away meanwhile. */
  update(wayId: string, change: Partial<Way>): void {
    const { comparison, way } = this.find(wayId) ?? {};
    if (comparison)
      this.put({
        ...comparison,
        ways: comparison.ways.map((each) => (each === way ? { ...each, ...change } : each)),
      });
  }

  remove(sessionId: string, kind: ComparisonKind): void {
    this.db.prepare('DELETE FROM comparisons WHERE session_id = ? AND kind = ?').run(sessionId, kind);
    const old = this.get(sessionId, kind);
    this.#cache(
      sessionId,
      this.#all.filter((each) => each !== old),
    );
  }

  #cache(sessionId: string, all: Comparison[]): void {
    const before = this.#all;
    this.#all = all;
    this.db.onRollback(() => (this.#all = before));
    this.db.afterCommit(() => this.events.emit('comparisonChanged', sessionId));
  }
}
