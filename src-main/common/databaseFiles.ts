import { lastRowWrite } from './postgresLog.ts';

/** What a server writes merely by running. */
export const RUN_FILES = /\.(pid|lock|sock)$/;

/** A Redis dump without keys is far smaller. */
export const MAX_EMPTY_DUMP_BYTES = 512;

/** Where a PostgreSQL cluster last wrote a row, from the files of its `pg_wal`. */
export async function lastClusterWrite(names: string[], read: (name: string) => Promise<Buffer>) {
  const segments = names.filter((name) => /^[0-9A-F]{24}$/.test(name));
  for (const name of segments.sort().reverse()) {
    const position = lastRowWrite(name, await read(name));
    if (position !== null) return String(position);
  }
  return 'no write is left in its log';
}

/** Redis saves a dump whenever it stops. Without keys, only facts about the server stand before its end mark. */
export function isEmptyRedisDump(dump: Buffer): boolean {
  if (!dump.toString('latin1').startsWith('REDIS')) return false;
  let at = 'REDIS0000'.length;
  const skipString = () => {
    const first = dump[at] ?? 0;
    at += 1 + (first >= 0xc0 ? 2 ** (first & 3) : first);
  };
  while (dump[at] === 0xfa) {
    at++;
    skipString();
    skipString();
  }
  return dump[at] === 0xff && at + 9 === dump.length;
}
