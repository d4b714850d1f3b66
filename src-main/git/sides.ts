import { readFile, stat } from 'node:fs/promises';
import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { decodeText, describeForm } from '../files/text.ts';
import { ENCODINGS } from '../model/fileLimits.ts';
import type { Handle } from '../sandbox/handle.ts';
import { readEntry } from '../sandbox/workspaceFiles.ts';
import { gitInside, tryGitInside } from '../sandbox/workspaceGit.ts';
import { isRegular, MODE, type Version } from './changes.ts';
import { type InSession, withCheckedOut } from './inPlaceFilters.ts';
import type { Reviewed } from './review.ts';

/** For each side. Large lockfiles fit. */
const MAX_DIFF_BYTES = 4 * 1024 * 1024;
const PICTURE = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;

type Compared = Pick<Reviewed, 'path' | 'oldPath' | 'before' | 'after' | 'within'>;

/** StoredCheckpoint content comes as git would check it out, so both sides are in the same form. */
async function readVersion(
  { handle, session }: InSession,
  path: string,
  version: Version | null,
  within = '',
): Promise<Buffer | null> {
  if (!version) return null;
  if (version.id === null) return (await readEntry(handle, path, MAX_DIFF_BYTES))?.bytes ?? null;
  const how = isRegular(version.mode) ? ['--filters', `--path=${path.slice(within.length)}`] : ['blob'];
  const args = ['cat-file', ...how, version.id];
  return withCheckedOut(session, new Map([[path, version]]), async (contents) => {
    const file = contents.get(path);
    if (!file) return gitInside(handle, args, { folder: within, maxBytes: MAX_DIFF_BYTES });
    if ((await stat(file)).size <= MAX_DIFF_BYTES) return readFile(file);
    throw new BerthError('too-large', `${path} is too large to compare.`);
  });
}

export async function readSides(place: InSession, { path, oldPath = path, before, after, within }: Compared) {
  const [old, fresh] = await Promise.all([
    readVersion(place, oldPath, before, within),
    readVersion(place, path, after, within),
  ]);
  return { before: old, after: fresh, stamp: [old, fresh].map((bytes) => bytes && sha256(bytes)).join() };
}

async function commitOf(handle: Handle, path: string, version: Version | null) {
  if (version?.mode !== MODE.submodule) return null;
  if (version.id) return version.id;
  const { stdout } = await tryGitInside(
    handle,
    ['--git-dir=.git', 'rev-parse', '--quiet', '--verify', 'HEAD'],
    { folder: path },
  );
  return stdout.toString().trim().slice(0, 64) || null;
}

function formOf(bytes: Buffer, encoding: string): string {
  const { bom, endings } = describeForm(bytes, encoding);
  return `${ENCODINGS[encoding]}${bom ? ' with BOM' : ''}, ${endings}`;
}

/** Both sides of a change, as a diff shows them. */
export async function readDiff(place: InSession, change: Compared) {
  const { handle } = place;
  const { path } = change;
  if ([change.before, change.after].some((side) => side?.mode === MODE.submodule)) {
    return {
      kind: 'submodule' as const,
      before: await commitOf(handle, path, change.before),
      after: await commitOf(handle, path, change.after),
    };
  }
  const sides = await readSides(place, change).catch((error) => {
    if (problemOf(error).code !== 'too-large') throw error;
  });
  if (!sides) return { kind: 'too-large' as const, limit: MAX_DIFF_BYTES };

  const { before, after, stamp } = sides;
  const [old, fresh] = [before && decodeText(before), after && decodeText(after)];
  if ((before && !old) || (after && !fresh)) {
    const describe = (bytes: Buffer | null) =>
      bytes && { size: bytes.length, picture: PICTURE.test(path) ? bytes.toString('base64') : null };
    return { kind: 'binary' as const, before: describe(before), after: describe(after) };
  }
  const forms =
    before && old && after && fresh ? [formOf(before, old.encoding), formOf(after, fresh.encoding)] : [];
  return {
    kind: 'text' as const,
    before: old?.text ?? null,
    after: fresh?.text ?? null,
    stamp,
    /** Encoding and line endings, where they changed, since the text does not show them. */
    forms:
      forms[0] !== forms[1] || (old?.text === fresh?.text && before && after && !before.equals(after))
        ? forms
        : null,
  };
}
