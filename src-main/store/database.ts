import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { BerthError, messageOf } from '../common/errors.ts';
import { MIGRATIONS } from './migrations.ts';

export type Database = Sqlite.Database;

export function openDatabase(dataFolder: string, migrations = MIGRATIONS): Database {
  const file = path.join(dataFolder, 'berth.db');
  const db = new Sqlite(file);
  try {
    const version = db.pragma('user_version', { simple: true }) as number;
    if (version > migrations.length) {
      throw new BerthError('failed', `${file} was written by a newer Berth, and was left as it is.`, {
        fix: 'Update Berth, or set BERTH_HOME to another folder.',
      });
    }
    db.pragma('journal_mode = WAL');
    db.pragma('foreign_keys = ON');
    db.transaction(() => {
      for (const migration of migrations.slice(version)) db.exec(migration);
      db.pragma(`user_version = ${migrations.length}`);
    })();
    return db;
  } catch (error) {
    db.close();
    if (error instanceof BerthError) throw error;
    throw new BerthError('failed', `${file} cannot be opened: ${messageOf(error)}.`, {
      fix: `Restore it from a backup. The sessions' files are untouched, in ${path.join(dataFolder, 'sessions')}.`,
    });
  }
}
