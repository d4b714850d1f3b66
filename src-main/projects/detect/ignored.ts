import { lstat } from 'node:fs/promises';
import path from 'node:path';
import { tryGit } from '../../repository/host.ts';
import type { Layout } from '../layout.ts';
import { isProductionEnv } from './sensitive.ts';

/** A larger database is no dev database. */
const MAX_OFFERED_BYTES = 50 * 1024 * 1024;
const MAX_OFFERED = 100;
const ENV_FILE = /^\.env|^\.dev\.vars$/i;
/** SQLite keeps its newest rows in the -wal file. */
const DATABASE = /^(?!thumbs\.db$).+\.(sqlite3?|db|duckdb)(-wal)?$/i;

/** Whether Berth would offer an ignored file of this name. */
export const isOfferable = (file: string): boolean =>
  isProductionEnv(file) || [ENV_FILE, DATABASE].some((pattern) => pattern.test(path.posix.basename(file)));

/** The ignored .env files and small databases, which a private clone would lack. */
export async function ignoredFiles(root: string, layout: Layout) {
  const candidates = [...layout]
    .flatMap(([relativePath, names]) =>
      [...names].map((name) => path.posix.join(relativePath, name)).filter(isOfferable),
    )
    .slice(0, MAX_OFFERED);
  if (candidates.length === 0) return [];
  const { stdout } = await tryGit(root, [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--',
    ...candidates,
  ]);
  const ignored = new Set(stdout.toString().split('\0'));
  const offers = [];
  for (const name of candidates.filter((each) => ignored.has(each))) {
    const stats = await lstat(path.join(root, name)).catch(() => null);
    // Secrets for production come only if the user picks them.
    const suggested = !isProductionEnv(name) && !/prod|staging|live/i.test(path.posix.basename(name));
    if (stats?.isFile() && stats.size <= MAX_OFFERED_BYTES) offers.push({ name, suggested });
  }
  return offers;
}
