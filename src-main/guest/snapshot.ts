import { createHash } from 'node:crypto';
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
} from 'node:fs';

import { setImmediate as nextTurn } from 'node:timers/promises';
import { below, bytePath, type Entry, encodeTree, type Scope, toBytes } from '../checkpoints/tree.ts';
import { BerthError, errnoOf, nullIfMissing } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import type { Io } from './op.ts';

/** A file this young could change again within one tick of its clock, so its hash is not cached. */
const SETTLED_MS = 2000;
/** The walk is synchronous, which is several times faster; this often it lets other streams through. */
const ENTRIES_PER_TURN = 500;
const CHUNK_BYTES = 1024 * 1024;
/** Non-blocking, in case the file has just become a named pipe. */
const READING = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

type Hashes = Map<string, { stamp: string; hash: string }>;

/** The last scan of each root: its file hashes for the next scan, and its folders for the host to fetch. */
const scans = new Map<string, { hashes: Hashes; folders: Map<string, Entry[]> }>();

const stampOf = ({ size, mtimeMs, ctimeMs, ino }: Stats) => `${size} ${mtimeMs} ${ctimeMs} ${ino}`;

/** Synchronous, because for a small file each trip through the thread pool costs more than the read. */
function* chunksOf(file: Buffer): Generator<Buffer> {
  const opened = openSync(file, READING);
  try {
    // Only up to its present size, or a growing log would never end.
    for (let left = fstatSync(opened).size; left > 0; ) {
      const buffer = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const length = readSync(opened, buffer);
      if (length === 0) return;
      left -= length;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(opened);
  }
}

/** What is at a path, but for a folder's tree. `null` for a socket, pipe or device. */
export async function describe(
  file: Buffer,
  name: string,
  stats: Stats,
  maxFileBytes: number,
  knownHash?: string,
): Promise<Entry | null> {
  const [mode, size] = [stats.mode & 0o7777, stats.size];
  if (stats.isDirectory()) return { name, kind: 'folder', mode, size: 0, ref: '' };
  if (stats.isSymbolicLink())
    return { name, kind: 'link', mode: 0, size: 0, ref: readlinkSync(file, 'latin1') };
  if (!stats.isFile()) return null;
  if (size > maxFileBytes) return { name, kind: 'unkept', mode, size, ref: `${size} ${stats.mtimeMs}` };
  if (knownHash) return { name, kind: 'file', mode, size, ref: knownHash };
  const hash = createHash('sha256');
  for (const chunk of chunksOf(file)) {
    hash.update(chunk);
    if (chunk.length === CHUNK_BYTES) await nextTurn();
  }
  return { name, kind: 'file', mode, size, ref: hash.digest('hex') };
}

async function scan(scope: Scope, io: Io): Promise<string> {
  const known = scans.get(scope.root)?.hashes;
  const hashes: Hashes = new Map();
  const folders = new Map<string, Entry[]>();
  const [names, ways] = [new Set(scope.skipNames.map(toBytes)), new Set(scope.skipWays.map(toBytes))];
  const total = { entries: 0, bytes: 0 };

  async function visit(way: string, name: string): Promise<Entry | null> {
    const file = bytePath(scope.root, way);
    const stats = lstatSync(file);
    const [stamp, cached, settled] = [
      stampOf(stats),
      known?.get(way),
      Date.now() - stats.ctimeMs > SETTLED_MS,
    ];
    const hash = cached?.stamp === stamp ? cached.hash : undefined;
    const entry = await describe(file, name, stats, scope.maxFileBytes, hash);
    if (entry?.kind === 'file') {
      total.bytes += entry.size;
      if (settled) hashes.set(way, { stamp, hash: entry.ref });
    }
    if (entry?.kind !== 'folder') return entry;
    const listed = readdirSync(file, 'latin1').sort();
    if (way && scope.skipMarkers.some((marker) => listed.includes(marker))) return leftOut(name);
    const entries: Entry[] = [];
    for (const child of listed) {
      if (names.has(child) || ways.has(below(way, child))) continue;
      if (++total.entries % ENTRIES_PER_TURN === 0) await nextTurn(null, { signal: io.signal });
      if (total.entries > scope.maxEntries || total.bytes > scope.maxBytes) throw tooLarge(scope);
      const found = await visit(below(way, child), child).catch((error) =>
        errnoOf(error) === 'EACCES' ? leftOut(child) : nullIfMissing(error),
      );
      if (found) entries.push(found);
    }
    folders.set(way, entries);
    return { ...entry, ref: sha256(encodeTree(entries)) };
  }

  const root = await visit('', '');
  scans.set(scope.root, { hashes, folders });
  return root?.ref ?? '';
}

const leftOut = (name: string): Entry => ({ name, kind: 'unkept', mode: 0, size: 0, ref: '' });

const tooLarge = ({ maxEntries, maxBytes }: Scope) =>
  new BerthError(
    'too-large',
    `The folder holds over ${maxEntries} files or ${maxBytes / 1024 ** 3} GB, which is more than Berth records.`,
  );

export const snapshotOps = {
  /** Walks a folder and gives the hash of its tree. Only files whose stat changed are read. */
  'snapshot.scan': scan,

  'snapshot.folders': async ({ root, ways }: { root: string; ways: string[] }) =>
    ways.map((way) => scans.get(root)?.folders.get(way)),

  /** Sends files one after another and gives their lengths: `null` for one that has gone. */
  async 'snapshot.files'({ root, ways }: { root: string; ways: string[] }, io: Io) {
    let [waiting, waitingBytes]: [Buffer[], number] = [[], 0];
    const flush = async () => {
      await io.write(Buffer.concat(waiting));
      [waiting, waitingBytes] = [[], 0];
    };
    const send = async (way: string) => {
      let length = 0;
      for (const chunk of chunksOf(bytePath(root, way))) {
        length += chunk.length;
        waiting.push(chunk);
        if ((waitingBytes += chunk.length) >= CHUNK_BYTES) await flush();
      }
      return length;
    };
    const lengths: (number | null)[] = [];
    for (const way of ways) lengths.push(await send(way).catch(nullIfMissing));
    await flush();
    return lengths;
  },
};
