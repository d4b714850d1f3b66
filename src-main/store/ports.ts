import type { Database } from './database.ts';

/** Below the range from which systems pick ports for outgoing connections, and above those that browsers block. */
export const HOST_PORTS = { from: 20_000, to: 32_000 };

export interface PortMap {
  port: number;
  hostPort: number;
  kind: 'http' | 'tcp';
  /** Exposed by hand, so it stays when the settings no longer name it. */
  byUser: boolean;
  /** The app is sent Host and Origin as on real localhost. */
  asLocalhost: boolean;
}

type Flag = 'byUser' | 'asLocalhost';

export class PortStore {
  constructor(private readonly db: Database) {}

  of(sessionId: string): PortMap[] {
    return this.db
      .prepare<[string], Omit<PortMap, Flag> & Record<Flag, number>>(
        'SELECT port, host_port AS hostPort, kind, by_user AS byUser, as_localhost AS asLocalhost FROM ports WHERE session_id = ? ORDER BY port',
      )
      .all(sessionId)
      .map((row) => ({ ...row, byUser: row.byUser === 1, asLocalhost: row.asLocalhost === 1 }));
  }

  isTaken(hostPort: number): boolean {
    return this.db.prepare('SELECT 1 FROM ports WHERE host_port = ?').get(hostPort) !== undefined;
  }

  put(sessionId: string, map: PortMap): void {
    this.db
      .prepare(
        'INSERT OR REPLACE INTO ports (session_id, port, host_port, kind, by_user, as_localhost) VALUES (?, ?, ?, ?, ?, ?)',
      )
      .run(sessionId, map.port, map.hostPort, map.kind, Number(map.byUser), Number(map.asLocalhost));
  }

  remove(sessionId: string, port: number): void {
    this.db.prepare('DELETE FROM ports WHERE session_id = ? AND port = ?').run(sessionId, port);
  }
}

/** The outside hosts that each project's previewed pages may reach. */
export class AllowedHostStore {
  constructor(private readonly db: Database) {}

  of(project: string): string[] {
    return this.db
      .prepare<[string], string>('SELECT host FROM allowed_hosts WHERE project = ? ORDER BY host')
      .pluck()
      .all(project);
  }

  add(project: string, host: string): void {
    this.db.prepare('INSERT OR IGNORE INTO allowed_hosts VALUES (?, ?)').run(project, host);
  }

  remove(project: string, host: string): void {
    this.db.prepare('DELETE FROM allowed_hosts WHERE project = ? AND host = ?').run(project, host);
  }
}
