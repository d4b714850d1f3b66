import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import { isCache } from '../common/caches.ts';
import {
  isEmptyRedisDump,
  lastClusterWrite,
  MAX_EMPTY_DUMP_BYTES,
  RUN_FILES,
} from '../common/databaseFiles.ts';
import { errnoOf, nullIfMissing } from '../common/errors.ts';
import { nameToBytes, nameToText } from '../common/fileNames.ts';
import { sha256 } from '../common/hash.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';

/** A folder with more files than this gets one hash for all of them. */
const MAX_FILES_APART = 50;
const CACHE_MARKERS = ['CACHEDIR.TAG', 'pyvenv.cfg'];
type Hashed = [path: string, hash: string];

/** For a folder that must not be hashed file by file: what stands for it. */
type Shortcut = (folder: string, names: string[]) => Promise<Hashed[]> | Hashed[] | null;

interface Walk {
  root: string;
  skip(path: string): boolean;
  shortcut: Shortcut;
  signal: AbortSignal;
}

async function hashFiles(walk: Walk, path: string): Promise<Hashed[]> {
  walk.signal.throwIfAborted();
  const file = nameToBytes(`${walk.root}/${path}`);
  try {
    const stats = await lstat(file);
    if (walk.skip(stats.isDirectory() ? `${path}/` : path)) return [];
    if (stats.isSymbolicLink()) return [[path, sha256(await readlink(file, 'buffer'))]];
    // SQLite makes these as soon as a database is opened.
    if (stats.size === 0 && /-(wal|journal)$/.test(path)) return [];
    if (stats.isFile()) {
      const hash = createHash('sha256');
      for await (const chunk of createReadStream(file, { signal: walk.signal })) hash.update(chunk);
      return [[path, hash.digest('hex')]];
    }
    if (!stats.isDirectory()) return [];
    const names = (await readdir(file, 'buffer')).map(nameToText).sort();
    const found = await walk.shortcut(path, names);
    if (found) return found;
    const children: Hashed[][] = [];
    for (const name of names) children.push(await hashFiles(walk, `${path}/${name}`));
    return children.flat();
  } catch (error) {
    // What cannot be read is there all the same.
    if (['EACCES', 'ENAMETOOLONG'].includes(errnoOf(error) ?? '')) return [[path, sha256('unreadable')]];
    return nullIfMissing(error) ?? [];
  }
}

async function hashCluster(folder: string): Promise<Hashed[]> {
  const log = `${folder}/pg_wal`;
  return [['PostgreSQL', await lastClusterWrite(await readdir(log), (name) => readFile(`${log}/${name}`))]];
}

async function hashData(root: string, signal: AbortSignal): Promise<string> {
  const shortcut: Shortcut = (folder, names) =>
    names.includes('PG_VERSION') && names.includes('pg_wal') ? hashCluster(`${root}/${folder}`) : null;
  const files: Hashed[] = [];
  for (const each of await hashFiles({ root, signal, shortcut, skip: (path) => RUN_FILES.test(path) }, '.')) {
    const file = nameToBytes(`${root}/${each[0]}`);
    const small = each[0].endsWith('.rdb') && (await lstat(file)).size < MAX_EMPTY_DUMP_BYTES;
    if (!small || !isEmptyRedisDump(await readFile(file))) files.push(each);
  }
  return sha256(JSON.stringify(files));
}

export const fingerprintHandlers = {
  async 'fingerprint.files'({ paths, skip, sources }, { signal }) {
    const sourceFolders = new Set(sources);
    const walk: Walk = {
      root: WORKSPACE,
      signal,
      skip: (path) => isCache(path, sourceFolders) || skip.includes(path.slice(0, -1)),
      shortcut: (_, names) => (names.some((name) => CACHE_MARKERS.includes(name)) ? [] : null),
    };
    const all: Hashed[] = [];
    for (const path of paths) {
      const files = await hashFiles(walk, path);
      if (files.length > MAX_FILES_APART) all.push([`${path}/`, sha256(JSON.stringify(files))]);
      else all.push(...files);
    }
    return all;
  },

  'fingerprint.data': ({ root }, io) => hashData(root, io.signal),
} satisfies Partial<Handlers>;
