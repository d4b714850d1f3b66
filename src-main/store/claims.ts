import type { Database } from './database.ts';

/** An image, by id, or a volume, by name, that Berth made. */
export interface Resource {
  kind: 'image' | 'volume';
  name: string;
}

/** The result of one setup, which any session with the same key starts from. */
export interface Seal {
  image: string;
  /** Dependency volumes, by their folder in the workspace. */
  volumes: Record<string, string>;
  /** Setup also wrote elsewhere in the workspace, so each new session runs it again. */
  rerun: boolean;
  /** All that it needs, the base image too if Berth built that. */
  resources: Resource[];
}

/** Sessions share sealed images and volumes. Each lives for as long as some session claims it. */
export class ClaimStore {
  constructor(private readonly db: Database) {}

  claim(sessionId: string, resources: Resource[]): void {
    const insert = this.db.prepare('INSERT OR IGNORE INTO claims VALUES (?, ?, ?)');
    for (const { kind, name } of resources) insert.run(sessionId, kind, name);
  }

  isClaimed({ kind, name }: Resource): boolean {
    return this.db.prepare('SELECT 1 FROM claims WHERE kind = ? AND name = ?').get(kind, name) !== undefined;
  }

  all(): (Resource & { sessionId: string })[] {
    return this.db
      .prepare<[], Resource & { sessionId: string }>('SELECT session_id AS sessionId, kind, name FROM claims')
      .all();
  }

  /** Drops a session's claims, but for `keep`. Gives what nobody claims any more, newest first. */
  release(sessionId: string, keep: Resource[]): Resource[] {
    return this.db.transaction(() => {
      const dropped = this.db
        .prepare<[string], Resource>('SELECT kind, name FROM claims WHERE session_id = ? ORDER BY rowid DESC')
        .all(sessionId)
        .filter((held) => !keep.some(({ kind, name }) => kind === held.kind && name === held.name));
      const drop = this.db.prepare('DELETE FROM claims WHERE session_id = ? AND kind = ? AND name = ?');
      for (const { kind, name } of dropped) drop.run(sessionId, kind, name);
      const freed = dropped.filter((resource) => !this.isClaimed(resource));
      const unseal = this.db.prepare(`DELETE FROM seals WHERE EXISTS (
        SELECT 1 FROM json_each(record, '$.resources') WHERE value ->> 'name' = ?)`);
      for (const { name } of freed) unseal.run(name);
      return freed;
    })();
  }

  sealOf(key: string): Seal | null {
    const record = this.db
      .prepare<[string], string>('SELECT record FROM seals WHERE key = ?')
      .pluck()
      .get(key);
    return record ? JSON.parse(record) : null;
  }

  seal(key: string, seal: Seal): void {
    this.db.prepare('INSERT OR REPLACE INTO seals VALUES (?, ?)').run(key, JSON.stringify(seal));
  }
}
