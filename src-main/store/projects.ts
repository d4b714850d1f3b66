import type { Settings } from '../sessions/settings.ts';
import type { Database } from './database.ts';

/** What the project's files proposed when the user last approved, and what they approved, with their edits. */
export interface Approval {
  proposed: Settings;
  approved: Settings;
}

export class ProjectStore {
  constructor(private readonly db: Database) {}

  approvalOf(project: string): Approval | null {
    const row = this.db
      .prepare<[string], Record<keyof Approval, string>>(
        'SELECT proposed, approved FROM projects WHERE path = ?',
      )
      .get(project);
    return row ? { proposed: JSON.parse(row.proposed), approved: JSON.parse(row.approved) } : null;
  }

  approve(project: string, { proposed, approved }: Approval): void {
    this.db
      .prepare('INSERT OR REPLACE INTO projects VALUES (?, ?, ?)')
      .run(project, JSON.stringify(proposed), JSON.stringify(approved));
  }

  /** Most recently approved first. */
  recent(count: number): string[] {
    return this.db
      .prepare<[number], string>('SELECT path FROM projects ORDER BY rowid DESC LIMIT ?')
      .pluck()
      .all(count);
  }
}
