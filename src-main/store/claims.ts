import type { Resource, Seal } from '../model/seal.ts';
import type { Database } from './database.ts';
import { FORMATS } from './formats.ts';

/** What Prepare for offline holds on to for a project, with or without a session. */
export interface Kept {
  project: string;
  time: number;
  resources: Resource[];
}

/** Sessions share sealed images and volumes. Each lives for as long as some session claims it, or a project keeps it. */
export class ClaimStore {
  constructor(private readonly db: Database) {}

  claim(sessionId: string, resources: Resource[]): void {
    const insert = this.db.prepare('INSERT OR IGNORE INTO claims VALUES (?, ?, ?)');
    for (const { kind, name } of resources) insert.run(sessionId, kind, name);
  }

  isClaimed({ kind, name }: Resource): boolean {
    const query = `SELECT 1 FROM claims WHERE kind = :kind AND name = :name
      UNION ALL SELECT 1 FROM kept, json_each(resources) WHERE value ->> 'name' = :name`;
    return this.db.prepare(query).get({ kind, name }) !== undefined;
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
      return this.#free(dropped);
    });
  }

  #free(dropped: Resource[]): Resource[] {
    const freed = dropped.filter((resource) => !this.isClaimed(resource));
    const unseal = this.db.prepare(`DELETE FROM seals WHERE EXISTS (
      SELECT 1 FROM json_each(record, '$.resources') WHERE value ->> 'name' = ?)`);
    for (const { name } of freed) unseal.run(name);
    return freed;
  }

  kept(): Kept[] {
    return this.db
      .prepare<[], { project: string; time: number; resources: string }>(
        'SELECT * FROM kept ORDER BY time DESC',
      )
      .all()
      .map((row) => ({ ...row, resources: FORMATS.keptResources.parse(row.resources) }));
  }

  /** Replaces what a project keeps; `null` keeps nothing. Gives what nobody claims any more, newest first. */
  keep(project: string, resources: Resource[] | null): Resource[] {
    return this.db.transaction(() => {
      const before = this.kept().find((each) => each.project === project)?.resources ?? [];
      this.db.prepare('DELETE FROM kept WHERE project = ?').run(project);
      if (resources)
        this.db
          .prepare('INSERT INTO kept VALUES (?, ?, ?)')
          .run(project, Date.now(), FORMATS.keptResources.stringify(resources));
      return this.#free(before.toReversed());
    });
  }

  /** A project's seals, newest first. */
  sealsOf(project: string): Seal[] {
    return this.db
      .prepare<[string], string>(
        "SELECT record FROM seals WHERE record ->> '$.origin.project' = ? ORDER BY rowid DESC",
      )
      .pluck()
      .all(project)
      .flatMap((record) => FORMATS.seal.parseIfSound(record) ?? []);
  }

  sealOf(key: string): Seal | null {
    const record = this.db
      .prepare<[string], string>('SELECT record FROM seals WHERE key = ?')
      .pluck()
      .get(key);
    return (record && FORMATS.seal.parseIfSound(record)) || null;
  }

  seal(key: string, seal: Seal): void {
    this.db.prepare('INSERT OR REPLACE INTO seals VALUES (?, ?)').run(key, FORMATS.seal.stringify(seal));
  }
}
