import { createHash } from 'node:crypto';
import {
  chmodSync,
  createReadStream,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { lstat, mkdir, readFile, readlink, rename, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { BerthError, errnoOf, nullIfMissing } from '../common/errors.ts';
import { nameToBytes } from '../common/fileNames.ts';
import { sha256 } from '../common/hash.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';
import { ifPermitted } from './permitted.ts';
import { entryPath } from './workspacePath.ts';

/** A larger file is known by its size and time of change. */
const MAX_HASHED_BYTES = 8 * 1024 * 1024;
const FILES_AT_ONCE = 32;
/** Up to this size, a trip through the thread pool costs more than the reading or writing. */
export const SMALL_FILE_BYTES = 256 * 1024;

export async function hashOf(file: Buffer): Promise<string> {
  const stats = statSync(file);
  if (stats.isFile() && stats.size <= SMALL_FILE_BYTES) return sha256(readFileSync(file));
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}

const look = (entry: string) => lstat(nameToBytes(entry)).catch(nullIfMissing);
const makeParent = (entry: string) => mkdir(nameToBytes(path.dirname(entry)), { recursive: true });
const taken = (name: string) =>
  new BerthError('conflict', `"${name}" exists already.`, { fix: 'Choose another name.' });

async function stampOf(name: string): Promise<string> {
  const entry = await entryPath(name);
  const stats = await look(entry);
  if (stats?.isSymbolicLink()) return sha256(await readlink(nameToBytes(entry), 'buffer'));
  if (!stats?.isFile()) return stats ? 'other' : '';
  return stats.size > MAX_HASHED_BYTES ? `${stats.size} ${stats.ctimeMs}` : hashOf(nameToBytes(entry));
}

/** Operations on names in folders. None of them follows a link at the end of its path. */
export const entryHandlers = {
  async 'files.makeFolder'({ path: name }) {
    const entry = await entryPath(name);
    if (await look(entry)) throw taken(name);
    await mkdir(nameToBytes(entry), { recursive: true });
  },

  async 'files.move'({ from, to }) {
    const [source, target] = [await entryPath(from), await entryPath(to)];
    if (target.startsWith(`${source}/`))
      throw new BerthError('invalid', 'A folder cannot be moved into itself.');
    const [moved, there] = [await lstat(nameToBytes(source)), await look(target)];
    // Where letter case does not count, a file is in the way of its own new spelling.
    if (there && !(there.ino === moved.ino && source.toLowerCase() === target.toLowerCase())) throw taken(to);
    await makeParent(target);
    await rename(nameToBytes(source), nameToBytes(target)).catch((error) => {
      if (errnoOf(error) !== 'EXDEV' && errnoOf(error) !== 'EBUSY') throw error;
      throw new BerthError(
        'invalid',
        `"${from}" cannot be moved there: one of the two is a mounted folder.`,
        {
          fix: 'Copy it in a terminal instead.',
        },
      );
    });
  },

  async 'files.remove'({ path: name, prune }) {
    const entry = await entryPath(name);
    await rm(nameToBytes(entry), { recursive: !prune, force: true });
    for (let folder = path.dirname(entry); prune && folder !== WORKSPACE; folder = path.dirname(folder))
      await rmdir(nameToBytes(folder)).catch(() => {});
  },

  async 'files.stamps'({ paths }) {
    const stamps: string[] = [];
    for (let at = 0; at < paths.length; at += FILES_AT_ONCE)
      stamps.push(
        ...(await Promise.all(
          paths.slice(at, at + FILES_AT_ONCE).map((name) => stampOf(name).catch(() => '')),
        )),
      );
    return stamps;
  },

  async 'files.readEntries'({ paths, maxBytes }, io) {
    const found = [];
    const chunks: Buffer[] = [];
    let total = 0;
    for (const name of paths) {
      const file = nameToBytes(await entryPath(name));
      const stats = await Promise.try(() => lstatSync(file)).catch(nullIfMissing);
      if (!stats) {
        found.push(null);
        continue;
      }
      const link = stats.isSymbolicLink();
      if (!link && !stats.isFile()) throw new BerthError('invalid', `"${name}" is a folder, not a file.`);
      if ((total += stats.size) > maxBytes)
        throw new BerthError('too-large', `"${name}" is larger than ${maxBytes / 1024 ** 2} MB.`);
      const small = stats.size <= SMALL_FILE_BYTES;
      const bytes = link ? await readlink(file, 'buffer') : small ? readFileSync(file) : await readFile(file);
      chunks.push(bytes);
      found.push({ link, mode: stats.mode & 0o7777, length: bytes.length });
    }
    await io.write(Buffer.concat(chunks));
    return found;
  },

  async 'files.placeEntries'({ entries }, io) {
    const body = await buffer(io.body);
    let offset = 0;
    for (const { path: name, link, folder, mode, length } of entries) {
      const entry = await entryPath(name);
      const [file, bytes] = [nameToBytes(entry), body.subarray(offset, (offset += length))];
      // A folder that was made for its files, or has been made again, is kept.
      mkdirSync(folder ? file : nameToBytes(path.dirname(entry)), { recursive: true });
      if (!folder) rmSync(file, { force: true });
      if (link) symlinkSync(bytes, file);
      else if (!folder) writeFileSync(file, bytes, { mode });
      if (!link) ifPermitted(() => chmodSync(file, mode));
    }
  },
} satisfies Partial<Handlers>;
