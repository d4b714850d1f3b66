import { BerthError } from '../common/errors.ts';
import { shouldYield, yieldToEventLoop } from '../common/pace.ts';
import { MAX_PATH_BYTES } from '../protocol/operations/define.ts';
import { listedEntrySchema } from '../protocol/operations/snapshots.ts';
import { below, type Entry, hasTree, type Scope } from '../protocol/snapshotTree.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Objects } from './objects.ts';

const FOLDERS_PER_CALL = 200;
const FILES_PER_CALL = 200;
const BYTES_PER_CALL = 8 * 1024 * 1024;
interface Place {
  path: string;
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
  const { result: ref } = await handle.call('snapshot.scan', scope, { signal });
  if (objects.has('trees', ref)) return ref;

  const top: Entry = { name: '', kind: 'folder', mode: 0, size: 0, ref };
  const folders: (Place & { entries?: Entry[] })[] = [{ path: '', entry: top }];
  const files: Place[] = [];
  const total = { entries: 0, bytes: 0 };
  const checkLimits = (path = '') => {
    if (total.entries > scope.maxEntries || total.bytes > scope.maxBytes || path.length > MAX_PATH_BYTES)
      throw new BerthError('too-large', 'The folder holds more than Berth records.');
  };

  for (let next = 0; next < folders.length; ) {
    const batch = folders.slice(next, next + FOLDERS_PER_CALL);
    next += batch.length;
    const input = { root, exact, paths: batch.map(({ path }) => path) };

    const { result } = await handle.call('snapshot.folders', input, { signal });
    for (const [index, folder] of batch.entries()) {
      folder.entries = [];
      for (const [place, sent] of (result[index] ?? []).entries()) {
        if (shouldYield()) await yieldToEventLoop();
        const entry = listedEntrySchema.safeParse(sent).data;
        if (!entry)
          throw new BerthError('failed', 'The sandbox listed a file whose name or details make no sense.');
        folder.entries.push(entry);
        const path = below(folder.path, entry.name);
        total.entries++;
        checkLimits(path);
        if (hasTree(entry) && !objects.has('trees', entry.ref)) folders.push({ path, entry });
        if (entry.kind !== 'file' || objects.has('blobs', entry.ref)) continue;
        files.push(
          folder.entry.kind === 'pieces' ? { path: folder.path, entry, piece: place } : { path, entry },
        );
      }
    }
  }

  const gone = new Set<Entry>();
  for (const batch of inBatches(files)) {
    const { result, data } = await handle.call(
      'snapshot.files',
      { root, files: batch.map(({ path, piece }) => ({ path, piece })) },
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
