import type { Database } from './database.ts';

/** Beside sessions, the columns that name images, volumes or paths in the data folder. */
const COLUMNS = [
  ['checkpoints', 'record'],
  ['seals', 'record'],
  ['kept', 'resources'],
  ['claims', 'name'],
];

/** Passes the text of each of those through `rewrite`. */
export function rewriteRecords(db: Database, rewrite: (text: string) => string): void {
  for (const [table, column] of COLUMNS) {
    const update = db.prepare(`UPDATE ${table} SET ${column} = ? WHERE rowid = ?`);
    const select = `SELECT rowid AS row, ${column} AS text FROM ${table}`;
    for (const { row, text } of db.prepare<[], { row: number; text: string }>(select).all()) {
      const rewritten = rewrite(text);
      if (rewritten !== text) update.run(rewritten, row);
    }
  }
}
