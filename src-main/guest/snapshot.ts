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
import { BerthError, errnoOf, nullIfMissing } from '../common/errors.ts';
import { bytePath, toBytes } from '../common/fileNames.ts';
import { sha256 } from '../common/hash.ts';
import {
  below,
  type Entry,
  encodeTree,
  INHERITED,
  leftOut,
  PIECE_BYTES,
  type Scope,
  sameEntry,
  tooLargeToKeep,
} from '../protocol/snapshotTree.ts';
import { foreignPaths, isOverlay } from './mounts.ts';
import type { Handlers, Io } from './operation.ts';

/** A file this young could change again within one tick of its clock, so its hash is not cached. */
const SETTLED_MS = 2000;
/** The walk is synchronous, which is several times faster; this often it lets other streams through. */
const ENTRIES_PER_TURN = 2000;

const NOT_ASCII = /[\x80-\xff]/;
/** Non-blocking, in case the file has just become a named pipe. */
const READING = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** What a file holds, as its entry names it. */
interface Contents {
  ref: string;
  pieces?: Entry[];
}

type Stamp = Pick<Stats, 'size' | 'mtimeMs' | 'ctimeMs' | 'ino'>;
type Hashes = Map<string, Contents & Stamp>;
type Folders = Map<string, { ref: string; entries: Entry[] }>;

/** The last scan of each scope: its hashes for the next scan, and its folders for the host to fetch. */
const scans = new Map<string, { hashes: Hashes; folders: Folders }>();

type Scanned = Pick<Scope, 'root' | 'exact'>;

const scanKey = ({ root, exact }: Scanned) => `${Boolean(exact)} ${root}`;

const sameStamp = (a: Stamp, b: Stamp) =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;

const identical = (a: Entry, b: Entry | undefined) =>
  a.name === b?.name &&
  sameEntry(a, b) &&
  a.size === b.size &&
  a.mtime === b.mtime &&
  a.uid === b.uid &&
  a.gid === b.gid;

/** Synchronous, because for a small file each trip through the thread pool costs more than the read. */
function* chunksOf(file: Buffer, start = 0, most = Infinity): Generator<Buffer> {
  const opened = openSync(file, READING);
  try {
    // Only up to its present size, or a growing log would never end.
    const end = Math.min(fstatSync(opened).size, start + most);
    for (let at = start; at < end; ) {
      const buffer = Buffer.allocUnsafe(Math.min(end - at, PIECE_BYTES));
      const length = readSync(opened, buffer, 0, buffer.length, at);
      if (length === 0) return;
      at += length;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(opened);
  }
}

export type Detail = Pick<Scope, 'maxFileBytes' | 'exact'>;

async function read(file: Buffer, inPieces: boolean): Promise<Contents> {
  const [hash, pieces] = [createHash('sha256'), [] as Entry[]];
  for (const chunk of chunksOf(file)) {
    if (!inPieces) hash.update(chunk);
    else
      pieces.push({
        name: `${pieces.length}`,
        kind: 'file',
        mode: 0,
        size: chunk.length,
        ref: sha256(chunk),
      });
    if (chunk.length === PIECE_BYTES) await nextTurn();
  }
  return inPieces ? { ref: sha256(encodeTree(pieces)), pieces } : { ref: hash.digest('hex') };
}

/** What is at a path, but for the `ref` of a file or folder. `null` for a socket, pipe or device. */
function outline(
  file: string | Buffer,
  name: string,
  stats: Stats,
  { maxFileBytes, exact }: Detail,
): Entry | null {
  const [mode, size] = [stats.mode & 0o7777, stats.size];
  let entry: Entry;
  if (stats.isDirectory()) entry = { name, kind: 'folder', mode, size: 0, ref: '' };
  else if (stats.isSymbolicLink())
    entry = { name, kind: 'link', mode: 0, size: 0, ref: readlinkSync(file, 'latin1') };
  else if (!stats.isFile()) return null;
  else if (size > maxFileBytes && !exact) return tooLargeToKeep(name, mode, size, stats.mtimeMs);
  else entry = { name, kind: size > maxFileBytes ? 'pieces' : 'file', mode, size, ref: '' };
  if (exact) [entry.uid, entry.gid, entry.mtime] = [stats.uid, stats.gid, Math.floor(stats.mtimeMs)];
  return entry;
}

const hasContents = (entry: Entry | null) => entry?.kind === 'file' || entry?.kind === 'pieces';

/** What is at a path, but for a folder's tree. */
export async function describe(file: Buffer, stats: Stats, detail: Detail): Promise<Entry | null> {
  const entry = outline(file, '', stats, detail);
  if (entry && hasContents(entry)) entry.ref = (await read(file, entry.kind === 'pieces')).ref;
  return entry;
}

async function scan(scope: Scope, io: Io): Promise<string> {
  const { root, exact } = scope;
  // Either kind of scan of a folder saves the other from reading its files.
  const [known, alsoKnown] = [{ since: 0 }, undefined].map(
    (each) => scans.get(scanKey({ root, exact: each }))?.hashes,
  );
  const hashes: Hashes = new Map();
  const [folders, earlier]: [Folders, Folders?] = [new Map(), scans.get(scanKey(scope))?.folders];
  const names = new Set(scope.skipNames.map(toBytes));
  const paths = new Set([...scope.skipPaths.map(toBytes), ...(exact ? foreignPaths(root) : [])]);
  const total = { entries: 0, bytes: 0 };
  const since = exact?.since && isOverlay(root) ? exact.since : 0;
  const settledBefore = Date.now() - SETTLED_MS;
  const prefix = toBytes(root).replace(/\/?$/, '/');
  // A string is cheaper, and means the same while it is ASCII.
  const plainRoot = !NOT_ASCII.test(prefix);
  const pathOf = (path: string) =>
    plainRoot && !NOT_ASCII.test(path) ? prefix + path : bytePath(root, path);

  /** A promise only where there is something to read, since most entries are known and awaiting each would double the time. */
  function visit(path: string, name: string): Entry | null | Promise<Entry | null> {
    const file = pathOf(path);
    const stats = lstatSync(file);
    // An overlay copies up a changed file with every folder above it, which gives them all a new ctime.
    if (path && since && stats.ctimeMs < since) return leftOut(name, INHERITED);
    const entry = outline(file, name, stats, scope);
    if (entry?.kind === 'folder') return visitFolder(path, entry);
    if (!entry || !hasContents(entry)) return entry;
    if ((total.bytes += entry.size) > scope.maxBytes) throw tooLarge(scope);
    const cached = known?.get(path);
    if (cached && sameStamp(cached, stats)) return complete(path, entry, cached);
    const other = alsoKnown?.get(path);
    if (other && sameStamp(other, stats)) return complete(path, entry, other);
    const { size, mtimeMs, ctimeMs, ino } = stats;
    return read(bytePath(root, path), entry.kind === 'pieces').then((contents) =>
      complete(path, entry, { ...contents, size, mtimeMs, ctimeMs, ino }),
    );
  }

  function complete(path: string, entry: Entry, contents: Contents & Stamp): Entry {
    if (contents.ctimeMs < settledBefore) hashes.set(path, contents);
    if (contents.pieces) folders.set(path, { ref: contents.ref, entries: contents.pieces });
    entry.ref = contents.ref;
    return entry;
  }

  async function visitFolder(path: string, entry: Entry): Promise<Entry> {
    const listed = readdirSync(pathOf(path), 'latin1').sort();
    if (path && scope.skipMarkers.some((marker) => listed.includes(marker))) return leftOut(entry.name);
    const entries: Entry[] = [];
    for (const child of listed) {
      const childPath = below(path, child);
      if (names.has(child) || paths.has(childPath)) {
        if (exact) entries.push(leftOut(child));
        continue;
      }
      if (++total.entries % ENTRIES_PER_TURN === 0) await nextTurn(null, { signal: io.signal });
      if (total.entries > scope.maxEntries) throw tooLarge(scope);
      let found: ReturnType<typeof visit>;
      try {
        found = visit(childPath, child);
        if (found instanceof Promise) found = await found;
      } catch (error) {
        found = errnoOf(error) === 'EACCES' ? leftOut(child) : nullIfMissing(error);
      }
      if (found) entries.push(found);
    }
    const last = earlier?.get(path);
    const same =
      last?.entries.length === entries.length &&
      entries.every((each, at) => identical(each, last.entries[at]));
    const folder = same ? last : { ref: sha256(encodeTree(entries)), entries };
    folders.set(path, folder);
    return { ...entry, ref: folder.ref };
  }

  try {
    return (await visit('', ''))?.ref ?? '';
  } catch (error) {
    // A folder that is too large is refused again at the next turn, and must not be read again for it.
    for (const [path, contents] of (exact ? known : alsoKnown) ?? [])
      if (!hashes.has(path)) hashes.set(path, contents);
    throw error;
  } finally {
    scans.set(scanKey(scope), { hashes, folders });
  }
}

const tooLarge = ({ maxEntries, maxBytes }: Scope) =>
  new BerthError(
    'too-large',
    `The folder holds over ${maxEntries} files or ${maxBytes / 1024 ** 3} GB, which is more than Berth records.`,
  );

export const snapshotHandlers = {
  'snapshot.scan': scan,

  'snapshot.folders': async ({ paths, ...scope }) =>
    paths.map((path) => {
      const entries = scans.get(scanKey(scope))?.folders.get(path)?.entries;
      if (!entries)
        throw new BerthError('conflict', 'The folder has to be scanned again.', { fix: 'Try again.' });
      return entries;
    }),

  async 'snapshot.files'({ root, files }, io) {
    let [waiting, waitingBytes]: [Buffer[], number] = [[], 0];
    const flush = async () => {
      await io.write(Buffer.concat(waiting));
      [waiting, waitingBytes] = [[], 0];
    };
    const send = async (path: string, piece?: number) => {
      const range = piece === undefined ? [] : [piece * PIECE_BYTES, PIECE_BYTES];
      let length = 0;
      for (const chunk of chunksOf(bytePath(root, path), ...range)) {
        length += chunk.length;
        waiting.push(chunk);
        if ((waitingBytes += chunk.length) >= PIECE_BYTES) await flush();
      }
      return length;
    };
    const lengths: (number | null)[] = [];
    for (const { path, piece } of files) lengths.push(await send(path, piece).catch(nullIfMissing));
    await flush();
    return lengths;
  },
} satisfies Partial<Handlers>;
