import type { Approval } from '../model/settings.ts';
import type { Database } from './database.ts';
import { FORMATS } from './formats.ts';

export class ProjectStore {
  constructor(private readonly db: Database) {}

  approvalOf(project: string): Approval | null {
    const row = this.db
      .prepare<[string], Record<keyof Approval, string>>(
        'SELECT proposed, approved FROM projects WHERE path = ?',
      )
      .get(project);
    const [proposed, approved] = [row?.proposed, row?.approved].map(
      (text) => text && FORMATS.approval.parseIfSound(text),
    );
    return proposed && approved ? { proposed, approved } : null;
  }

  approve(project: string, { proposed, approved }: Approval): void {
    this.db
      .prepare('INSERT OR REPLACE INTO projects VALUES (?, ?, ?)')
      .run(project, FORMATS.approval.stringify(proposed), FORMATS.approval.stringify(approved));
  }

  /** Most recently approved first. */
  recent(count: number): string[] {
    return this.db
      .prepare<[number], string>('SELECT path FROM projects ORDER BY rowid DESC LIMIT ?')
      .pluck()
      .all(count);
  }
}
