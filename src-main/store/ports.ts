import type { Database } from './database.ts';

export interface PortMap {
  port: number;
  hostPort: number;
  kind: 'http' | 'tcp';
  /** Exposed by hand, so it stays when the settings no longer name it. */
  byUser: boolean;
}

export class PortStore {
  constructor(private readonly db: Database) {}

  of(sessionId: string): PortMap[] {
    return this.db
      .prepare<[string], Omit<PortMap, 'byUser'> & { byUser: number }>(
        'SELECT port, host_port AS hostPort, kind, by_user AS byUser FROM ports WHERE session_id = ? ORDER BY port',
      )
      .all(sessionId)
      .map((row) => ({ ...row, byUser: row.byUser === 1 }));
  }

  isTaken(hostPort: number): boolean {
    return this.db.prepare('SELECT 1 FROM ports WHERE host_port = ?').get(hostPort) !== undefined;
  }

  put(sessionId: string, map: PortMap): void {
    this.db
      .prepare(
        'INSERT OR REPLACE INTO ports (session_id, port, host_port, kind, by_user) VALUES (?, ?, ?, ?, ?)',
      )
      .run(sessionId, map.port, map.hostPort, map.kind, Number(map.byUser));
  }

  remove(sessionId: string, port: number): void {
    this.db.prepare('DELETE FROM ports WHERE session_id = ? AND port = ?').run(sessionId, port);
  }
}
