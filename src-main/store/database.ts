import { constants, copyFileSync, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { BerthError, errnoOf, isDamage, messageOf } from '../common/errors.ts';
import { log } from '../common/log.ts';
import { MIGRATIONS } from './migrations.ts';
import { MirroredDatabase } from './twin.ts';

export type Database = MirroredDatabase;

/** The files of one SQLite database, the main one last. */
const PARTS = ['-shm', '-wal', ''];

function connect(file: string): Sqlite.Database {
  const db = new Sqlite(file);
  db.pragma('foreign_keys = ON');
  return db;
}

/** Read-only, so that a damaged file or a newer one stays as it is. `null` for one that is damaged, empty or missing. */
function versionOf(file: string): number | null {
  if (!statSync(file, { throwIfNoEntry: false })?.size) return null;
  const db = new Sqlite(file, { readonly: true });
  try {
    const sound = db.pragma('quick_check(1)', { simple: true }) === 'ok';
    return sound ? Number(db.pragma('user_version', { simple: true })) : null;
  } catch (error) {
    if (isDamage(error)) return null;
    throw error;
  } finally {
    db.close();
  }
}

const remove = (file: string) => {
  for (const part of PARTS) rmSync(file + part, { force: true });
};

/** Leaves the whole database in its main file. */
function settle(file: string, change: (db: Sqlite.Database) => void = () => {}): void {
  const db = connect(file);
  try {
    db.pragma('journal_mode = WAL');
    change(db);
    db.pragma('wal_checkpoint(TRUNCATE)');
  } finally {
    db.close();
  }
}

/** Replaces `to` only once its successor is whole. */
function duplicate(from: string, to: string, makeWay: () => void): void {
  try {
    copyFileSync(from, `${to}.new`, constants.COPYFILE_FICLONE);
    makeWay();
    renameSync(`${to}.new`, to);
  } finally {
    rmSync(`${to}.new`, { force: true });
  }
}

function restore(file: string, copy: string): void {
  const aside = `${file}.damaged`;
  settle(copy);
  duplicate(copy, file, () => {
    remove(aside);
    for (const part of PARTS) if (existsSync(file + part)) renameSync(file + part, aside + part);
  });
  log(
    `The database was damaged or missing, and was restored from its copy. What was left of it is ${aside}.`,
  );
}

function migrate(file: string, copy: string, migrations: readonly string[]): void {
  let version = versionOf(file);
  if (version === null) {
    version = versionOf(copy);
    if (version !== null && version <= migrations.length) restore(file, copy);
    // Starting anew would clear all that the sessions have in Podman.
    else if (version === null && [file, copy].some((each) => statSync(each, { throwIfNoEntry: false })?.size))
      throw new Error('it is damaged, and has no sound copy');
  }
  if ((version ?? 0) > migrations.length) {
    throw new BerthError('failed', `${file} was written by a newer Berth, and was left as it is.`, {
      fix: 'Update Berth, or set BERTH_HOME to another folder.',
    });
  }
  settle(file, (db) =>
    db.transaction(() => {
      for (const migration of migrations.slice(version ?? 0)) db.exec(migration);
      db.pragma(`user_version = ${migrations.length}`);
    })(),
  );
}

export function openDatabase(dataFolder: string, migrations = MIGRATIONS): Database {
  const [file, copy] = [path.join(dataFolder, 'berth.db'), path.join(dataFolder, 'berth-copy.db')];
  try {
    migrate(file, copy, migrations);
  } catch (error) {
    if (error instanceof BerthError) throw error;
    throw new BerthError('failed', `${file} cannot be opened: ${messageOf(error)}.`, {
      fix:
        errnoOf(error) === 'ENOSPC' || /^SQLITE_(FULL|IOERR)/.test(errnoOf(error) ?? '')
          ? 'Free some space on its disk.'
          : `Restore it from a backup. The sessions' files are untouched, in ${path.join(dataFolder, 'sessions')}.`,
    });
  }
  const dropCopy = (error: unknown) => {
    log('Going on without a copy of the database until the next start', error);
    remove(copy);
  };
  let twin: Sqlite.Database | null = null;
  try {
    duplicate(file, copy, () => remove(copy));
    twin = connect(copy);
  } catch (error) {
    dropCopy(error);
  }
  return new MirroredDatabase(connect(file), twin, dropCopy);
}
