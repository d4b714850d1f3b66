import Sqlite from 'better-sqlite3';
import { errnoOf } from '../common/errors.ts';
import { type Home, lockFile } from './home.ts';

/**
 * Takes the data folder's lease, or gives `null` if another process has it. The lease is an
 * operating-system lock, so it ends with its holder, however that ends, and needs no heartbeat.
 */
export function takeLease(home: Home): Disposable | null {
  const lock = new Sqlite(lockFile(home), { timeout: 0 });
  try {
    lock.exec('BEGIN EXCLUSIVE');
    return { [Symbol.dispose]: () => void lock.close() };
  } catch (error) {
    lock.close();
    if (errnoOf(error) === 'SQLITE_BUSY') return null;
    throw error;
  }
}
