import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import {
  type Entry,
  placeEntries,
  readEntries,
  readEntry,
  removeEntry,
  stampsOf,
  writeWorkspaceFile,
} from '../files/files.ts';
import { UNDOABLE_DELETE } from '../files/limits.ts';
import { nulList } from '../files/names.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { DiscardStore } from '../store/discards.ts';
import { MODE } from './changes.ts';
import type { Hunk } from './hunks.ts';
import { type InSession, withCheckedOut } from './inPlaceFilters.ts';
import { gitInside, scriptInside } from './inside.ts';
import { readChanges } from './status.ts';

/** A write to the database, or a call into the sandbox, costs more than a small file, so small files go together. */
const BYTES_PER_WRITE = 8 * 1024 * 1024;

const listedSchema = z
  .array(
    z.object({
      path: z.string().max(4096),
      kind: z.enum(['file', 'folder', 'other']),
      mode: z.int(),
      stamp: z.string().max(100),
    }),
  )
  .max(UNDOABLE_DELETE.maxEntries)
  .nullable();

interface Place {
  handle: Handle;
  store: DiscardStore;
  sessionId: string;
}

/** Nothing is thrown away until all of it has been kept. Gives the number that undoes it. */
async function undoably(
  { handle, store, sessionId }: Place,
  paths: string[],
  work: () => Promise<void>,
  read = (path: string) => readEntry(handle, path),
): Promise<number> {
  const discard = store.begin(sessionId);
  try {
    let [batch, bytes]: [[string, Entry | null][], number] = [[], 0];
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

/** Takes working files back to what is staged. It writes nothing in `.git`, so it works in place too. */
export async function discardFiles(place: Place & InSession, wanted: string[]): Promise<number> {
  const { handle } = place;
  const named = new Set(wanted);
  const changes = (await readChanges(handle)).unstaged.filter(({ path }) => named.has(path));
  if (changes.length === 0) throw new BerthError('stale', 'There is no such change any more.');
  const kept = changes.find(
    ({ kind, before, after }) =>
      kind === 'conflict' || [before, after].some((side) => side?.mode === MODE.submodule),
  );
  if (kept)
    throw new BerthError(
      'invalid',
      `"${kept.path}" is a conflict or a repository of its own, which Discard leaves alone.`,
    );

  const restored = new Map(
    changes.flatMap(({ before, path, oldPath = path }) => (before ? [[oldPath, before]] : [])),
  );
  const paths = [...new Set([...changes.map(({ path }) => path), ...restored.keys()])];
  return withCheckedOut(place.session, restored, (filtered) =>
    undoably(place, paths, async () => {
      for (const { path, before, after } of changes) if (after) await removeEntry(handle, path, !before);
      // Without --force, git never clears away something else that is in a file's place.
      await gitInside(handle, ['checkout-index', '-z', '--stdin'], { body: nulList([...restored.keys()]) });
      for (const [path, file] of filtered)
        await scriptInside(handle, 'cat > "./$1"', [path], { body: createReadStream(file) });
    }),
  );
}

export async function discardHunk(place: Place & InSession, hunk: Hunk): Promise<number> {
  const { after, takenBack } = await (await import('./hunks.ts')).readHunk(place, 'unstaged', hunk);
  return undoably(place, [hunk.path], async () => {
    await writeWorkspaceFile(place.handle, hunk.path, takenBack, sha256(after));
  });
}

/** Deletes a file, or a folder with all in it. Gives the number that undoes it, or `null` if nothing was there. */
export async function deleteUndoably(place: Place, path: string): Promise<number | null> {
  const { handle } = place;
  const { result: listed } = await handle.call('files.listDeep', { path, ...UNDOABLE_DELETE }, listedSchema);
  if (!listed) {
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
  async function read(each: string): Promise<Entry | null> {
    const { kind, mode = 0 } = kept.get(each) ?? {};
    return kind === 'folder'
      ? { link: false, folder: true, mode, bytes: Buffer.alloc(0) }
      : (contents.get(each) ?? null);
  }
  const remove = async () => void (await handle.call('files.removeListed', { path, listed }, z.null()));
  return undoably(place, [...kept.keys()], remove, read);
}

/** Undoes a discard or delete, by default the last, unless one of its files has changed since. */
export async function undoDiscard(
  { handle, store, sessionId }: Place,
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
  let [batch, bytes]: [[string, Entry][], number] = [[], 0];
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
