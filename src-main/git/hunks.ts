import { BerthError } from '../common/errors.ts';
import { nulList } from '../common/fileNames.ts';
import { type Lines, spliceLines } from '../files/text.ts';
import { gitInside, objectId } from '../sandbox/workspaceGit.ts';
import { isRegular } from './changes.ts';
import type { InSession } from './inPlaceFilters.ts';
import { readSides } from './sides.ts';
import { readChanges } from './status.ts';

export interface Hunk {
  path: string;
  /** Of the diff that the lines were counted in. */
  stamp: string;
  old: Lines;
  new: Lines;
}

/** The file's old side with the hunk taken, and its new side with the hunk taken back. */
export async function readHunk(place: InSession, area: 'staged' | 'unstaged', hunk: Hunk) {
  const change = (await readChanges(place.handle))[area].find(({ path }) => path === hunk.path);
  const sides = change && (await readSides(place, change));
  if (!change || sides?.stamp !== hunk.stamp) {
    throw new BerthError(
      'stale',
      `"${hunk.path}" has changed since this diff was shown, so nothing was done.`,
    );
  }
  const { before, after } = sides;
  if (
    !before ||
    !after ||
    change.kind === 'conflict' ||
    !isRegular(change.before?.mode) ||
    !isRegular(change.after?.mode)
  ) {
    throw new BerthError('invalid', 'Only the whole of this change can be taken.');
  }
  return {
    change,
    after,
    taken: spliceLines(before, hunk.old, after, hunk.new),
    takenBack: spliceLines(after, hunk.new, before, hunk.old),
  };
}

export async function moveHunk(place: InSession, from: 'staged' | 'unstaged', hunk: Hunk): Promise<void> {
  const { handle } = place;
  const { change, taken, takenBack } = await readHunk(place, from, hunk);
  const [body, mode] = from === 'unstaged' ? [taken, change.before?.mode] : [takenBack, change.after?.mode];
  const id = objectId(
    await gitInside(handle, ['hash-object', '-w', '--stdin', `--path=${hunk.path}`], { body }),
  );
  await gitInside(handle, ['update-index', '-z', '--index-info'], {
    body: nulList([`${mode} ${id}\t${hunk.path}`]),
  });
}
