import { BerthError, problemOf } from '../common/errors.ts';
import type { FileEntry } from '../model/fileEntry.ts';
import { UNDOABLE_DELETE } from '../model/fileLimits.ts';
import type { Handle } from '../sandbox/handle.ts';
import { placeEntries, readEntries, readEntry, removeEntry, stampsOf } from '../sandbox/workspaceFiles.ts';
import type { DiscardStore } from '../store/discards.ts';

/** A write to the database, or a call into the sandbox, costs more than a small file, so small files go together. */
const BYTES_PER_WRITE = 8 * 1024 * 1024;

export interface UndoPlace {
  handle: Handle;
  store: DiscardStore;
  sessionId: string;
}

/** Nothing is thrown away until all of it has been kept. Gives the number that undoes it. */
export async function undoably(
  { handle, store, sessionId }: UndoPlace,
  paths: string[],
  work: () => Promise<void>,
  read = (path: string) => readEntry(handle, path),
): Promise<number> {
  const discard = store.begin(sessionId);
  try {
    let [batch, bytes]: [[string, FileEntry | null][], number] = [[], 0];
    for (const path of paths) {
      const entry = await read(path);
      batch.push([path, entry]);
      if ((bytes += entry?.bytes.length ?? 0) < BYTES_PER_WRITE) continue;
      store.keep(discard, batch);
      [batch, bytes] = [[], 0];
    }
    store.keep(discard, batch);
  } catch (error) {
    store.remove(discard);
    const { code, message } = problemOf(error);
    throw new BerthError(code, `${message} Discarding it could not be undone, so nothing was discarded.`, {
      fix: 'Move or delete it yourself first.',
    });
  }
  try {
    await work();
  } finally {
    store.finish(discard, paths, await stampsOf(handle, paths));
  }
  return discard;
}

/** Deletes a file, or a folder with all in it. Gives the number that undoes it, or `null` if nothing was there. */
export async function deleteUndoably(place: UndoPlace, path: string): Promise<number | null> {
  const { handle } = place;
  const { result: listed } = await handle.call('files.listDeep', { path, ...UNDOABLE_DELETE });
  if (!listed || listed.length > UNDOABLE_DELETE.maxEntries) {
    const limit = `${UNDOABLE_DELETE.maxEntries.toLocaleString('en')} files or ${UNDOABLE_DELETE.maxBytes / 1024 ** 2} MB`;
    throw new BerthError(
      'too-large',
      `"${path}" has over ${limit}, which is more than Berth keeps for Undo.`,
    );
  }
  if (listed.length === 0) return null;
  const kept = new Map(listed.filter(({ kind }) => kind !== 'other').map((each) => [path + each.path, each]));
  const files = [...kept].flatMap(([each, { kind }]) => (kind === 'file' ? each : []));
  const entries = await readEntries(handle, files, UNDOABLE_DELETE.maxBytes);
  const contents = new Map(files.map((each, index) => [each, entries[index] ?? null]));
  async function read(each: string): Promise<FileEntry | null> {
    const { kind, mode = 0 } = kept.get(each) ?? {};
    return kind === 'folder'
      ? { link: false, folder: true, mode, bytes: Buffer.alloc(0) }
      : (contents.get(each) ?? null);
  }
  const remove = async () => void (await handle.call('files.removeListed', { path, listed }));
  return undoably(place, [...kept.keys()], remove, read);
}

/** Undoes a discard or delete, by default the last, unless one of its files has changed since. */
export async function undoDiscard(
  { handle, store, sessionId }: UndoPlace,
  discard = store.of(sessionId)[0],
): Promise<void> {
  if (discard === undefined || !store.of(sessionId).includes(discard))
    throw new BerthError('not-found', 'There is no discard or delete to undo.');
  const files = store.files(discard);
  const isDelete = files.some(({ folder }) => folder);
  const stamps = await stampsOf(
    handle,
    files.map(({ path }) => path),
  );
  const changed = files.filter(
    // A folder that is there again can take its files back.
    ({ stampAfter, folder }, index) =>
      stampAfter !== null && stampAfter !== stamps[index] && !(folder && stamps[index] === 'other'),
  );
  if (changed.length > 0) {
    throw new BerthError('stale', 'Files have changed since then, so it was not undone.', {
      detail: changed.map(({ path }) => path).join('\n'),
    });
  }
  let [batch, bytes]: [[string, FileEntry][], number] = [[], 0];
  for (const { path, stampAfter } of files) {
    // A file that changed while its folder was being deleted was left, and is newer than its copy.
    if (isDelete && stampAfter) continue;
    const entry = store.entry(discard, path);
    if (entry) batch.push([path, entry]);
    else await removeEntry(handle, path, true);
    if ((bytes += entry?.bytes.length ?? 0) < BYTES_PER_WRITE) continue;
    await placeEntries(handle, batch);
    [batch, bytes] = [[], 0];
  }
  await placeEntries(handle, batch);
  store.remove(discard);
}
