import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { placeEntry, readEntry, removeEntry, stampsOf, writeWorkspaceFile } from '../files/files.ts';
import { nulList } from '../files/names.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { DiscardStore } from '../store/discards.ts';
import { MODE } from './changes.ts';
import type { Hunk } from './hunks.ts';
import { gitInside } from './inside.ts';
import { readChanges } from './status.ts';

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
): Promise<number> {
  const discard = store.begin(sessionId);
  try {
    for (const path of paths) store.keep(discard, path, await readEntry(handle, path));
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
export async function discardFiles(place: Place, wanted: string[]): Promise<number> {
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

  const restored = changes.flatMap(({ before, path, oldPath = path }) => (before ? [oldPath] : []));
  return undoably(place, [...new Set([...changes.map(({ path }) => path), ...restored])], async () => {
    for (const { path, before, after } of changes) if (after) await removeEntry(handle, path, !before);
    // Without --force, git never clears away something else that is in a file's place.
    await gitInside(handle, ['checkout-index', '-z', '--stdin'], { body: nulList(restored) });
  });
}

export async function discardHunk(place: Place, hunk: Hunk): Promise<number> {
  const { after, takenBack } = await (await import('./hunks.ts')).readHunk(place.handle, 'unstaged', hunk);
  return undoably(place, [hunk.path], () =>
    writeWorkspaceFile(place.handle, hunk.path, takenBack, sha256(after)),
  );
}

/** Undoes a discard, by default the last, unless one of its files has changed since. */
export async function undoDiscard(
  { handle, store, sessionId }: Place,
  discard = store.of(sessionId)[0],
): Promise<void> {
  if (discard === undefined || !store.of(sessionId).includes(discard))
    throw new BerthError('not-found', 'There is no discard to undo.');
  const files = store.files(discard);
  const stamps = await stampsOf(
    handle,
    files.map(({ path }) => path),
  );
  const changed = files.filter(
    ({ stampAfter }, index) => stampAfter !== null && stampAfter !== stamps[index],
  );
  if (changed.length > 0) {
    throw new BerthError('stale', 'Files have changed since the discard, so it was not undone.', {
      detail: changed.map(({ path }) => path).join('\n'),
    });
  }
  for (const { path } of files) {
    const entry = store.entry(discard, path);
    await (entry ? placeEntry(handle, path, entry) : removeEntry(handle, path, true));
  }
  store.remove(discard);
}
