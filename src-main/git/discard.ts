import { createReadStream } from 'node:fs';
import { BerthError } from '../common/errors.ts';
import { nulList } from '../common/fileNames.ts';
import { sha256 } from '../common/hash.ts';
import type { UndoPlace } from '../files/undoable.ts';
import { undoably } from '../files/undoable.ts';
import { removeEntry, writeWorkspaceFile } from '../sandbox/workspaceFiles.ts';
import { gitInside, scriptInside } from '../sandbox/workspaceGit.ts';
import { MODE } from './changes.ts';
import type { Hunk } from './hunks.ts';
import { type InSession, withCheckedOut } from './inPlaceFilters.ts';
import { readChanges } from './status.ts';

/** Takes working files back to what is staged. It writes nothing in `.git`, so it works in place too. */
export async function discardFiles(place: UndoPlace & InSession, wanted: string[]): Promise<number> {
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

export async function discardHunk(place: UndoPlace & InSession, hunk: Hunk): Promise<number> {
  const { after, takenBack } = await (await import('./hunks.ts')).readHunk(place, 'unstaged', hunk);
  return undoably(place, [hunk.path], async () => {
    await writeWorkspaceFile(place.handle, hunk.path, takenBack, sha256(after));
  });
}
