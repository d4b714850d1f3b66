import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import { giveWay, isTurnOver } from '../common/pace.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Objects } from './objects.ts';
import { below, type Entry, hasTree, type Scope } from './tree.ts';

const FOLDERS_PER_CALL = 200;
const FILES_PER_CALL = 200;
const BYTES_PER_CALL = 8 * 1024 * 1024;
/** Linux takes no longer path. */
const MAX_WAY_BYTES = 4096;

const hash = z.string().regex(/^[0-9a-f]{64}$/);
const common = {
  name: z
    .string()
    .max(255)
    .regex(/^(?!\.\.?$)[^/\0\u0100-\uffff]+$/),
  mode: z.int().min(0).max(0o7777),
  size: z.int().min(0),
  uid: z.int().min(0).optional(),
  gid: z.int().min(0).optional(),
  mtime: z.int().optional(),
};
const entrySchema = z.discriminatedUnion('kind', [
  z.object({ ...common, kind: z.enum(['file', 'pieces', 'folder']), ref: hash }),
  z.object({ ...common, kind: z.enum(['link', 'unkept']), ref: z.string().max(MAX_WAY_BYTES) }),
]);

interface Place {
  way: string;
  entry: Entry;
  /** Which part of a large file. */
  piece?: number;
}

/**
 * Brings what the store lacks of a folder in the sandbox, and gives its tree. Every hash that is stored
 * is computed here, so a file that changes meanwhile, or a guest that lies, cannot spoil the store.
 */
export async function capture(
  objects: Objects,
  handle: Handle,
  scope: Scope,
  signal?: AbortSignal,
  tally = { bytes: 0 },
) {
  const { root, exact } = scope;
  const { result: ref } = await handle.call('snapshot.scan', scope, hash, { signal });
  if (objects.has('trees', ref)) return ref;

  const top: Entry = { name: '', kind: 'folder', mode: 0, size: 0, ref };
  const folders: (Place & { entries?: Entry[] })[] = [{ way: '', entry: top }];
  const files: Place[] = [];
  const total = { entries: 0, bytes: 0 };
  const checkLimits = (way = '') => {
    if (total.entries > scope.maxEntries || total.bytes > scope.maxBytes || way.length > MAX_WAY_BYTES)
      throw new BerthError('too-large', 'The folder holds more than Berth records.');
  };

  for (let next = 0; next < folders.length; ) {
    const batch = folders.slice(next, next + FOLDERS_PER_CALL);
    next += batch.length;
    const input = { root, exact, ways: batch.map(({ way }) => way) };
    // Entries are checked one by one below, since there can be very many.
    const schema = z.array(z.array(z.unknown())).length(batch.length);
    const { result } = await handle.call('snapshot.folders', input, schema, { signal });
    for (const [index, folder] of batch.entries()) {
      folder.entries = [];
      for (const [place, sent] of (result[index] ?? []).entries()) {
        if (isTurnOver()) await giveWay();
        const entry = entrySchema.safeParse(sent).data;
        if (!entry)
          throw new BerthError('failed', 'The sandbox listed a file whose name or details make no sense.');
        folder.entries.push(entry);
        const way = below(folder.way, entry.name);
        total.entries++;
        checkLimits(way);
        if (hasTree(entry) && !objects.has('trees', entry.ref)) folders.push({ way, entry });
        if (entry.kind !== 'file' || objects.has('blobs', entry.ref)) continue;
        files.push(
          folder.entry.kind === 'pieces' ? { way: folder.way, entry, piece: place } : { way, entry },
        );
      }
    }
  }

  const gone = new Set<Entry>();
  for (const batch of inBatches(files)) {
    const { result, data } = await handle.call(
      'snapshot.files',
      { root, files: batch.map(({ way, piece }) => ({ way, piece })) },
      z.array(z.int().min(0).nullable()).length(batch.length),
      { signal, maxBytes: BYTES_PER_CALL + 2 * scope.maxFileBytes },
    );
    total.bytes += data.length;
    tally.bytes += data.length;
    checkLimits();
    let offset = 0;
    for (const [index, { entry }] of batch.entries()) {
      const length = result[index] ?? null;
      if (length === null) {
        gone.add(entry);
        continue;
      }
      const bytes = data.subarray(offset, (offset += length));
      entry.size = bytes.length;
      entry.ref = await objects.putBlob(bytes);
    }
  }

  for (const { entry, entries = [] } of folders.reverse())
    entry.ref = await objects.putTree(entries.filter((each) => !gone.has(each)));
  return top.ref;
}

function* inBatches(files: Place[]): Generator<Place[]> {
  let [batch, bytes]: [Place[], number] = [[], 0];
  for (const file of files) {
    batch.push(file);
    bytes += file.entry.size;
    if (batch.length < FILES_PER_CALL && bytes < BYTES_PER_CALL) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
