import { nulFields, toText } from '../common/fileNames.ts';
import { sha256 } from '../common/hash.ts';
import { shouldYield, yieldToEventLoop } from '../common/pace.ts';
import type { Session } from '../model/session.ts';
import type { Handle } from '../sandbox/handle.ts';
import { stampsOf } from '../sandbox/workspaceFiles.ts';
import { gitInside, objectId, SCRATCH_INDEX, scriptInside, tryGitInside } from '../sandbox/workspaceGit.ts';
import { findBases } from './base.ts';
import { type Change, MODE, parseRawDiff } from './changes.ts';
import { withoutUnchanged } from './inPlaceFilters.ts';
import { MAX_CHANGES, whyNoGit } from './status.ts';

const DIFF = [
  '--raw',
  '--numstat',
  '-z',
  '--no-abbrev',
  '--find-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=none',
];
const MAX_NESTING = 4;

/** New files join a scratch index by name only, which is enough for git to count them and to find renames. */
const WORKING_DIFF = `${SCRATCH_INDEX}
  mkdir -p "$scratch/objects/info"
  (cd "$(git rev-parse --git-path objects)" && pwd) > "$scratch/objects/info/alternates"
  export GIT_OBJECT_DIRECTORY="$scratch/objects"
  git -c core.splitIndex=false add --all --intent-to-add --ignore-errors 2>/dev/null || true
  git diff "$@" --`;

export interface Reviewed extends Change {
  added?: number;
  removed?: number;
  /** The submodule that the file is in, as `a/b/`. `path` includes it. */
  within?: string;
}

async function workingChanges(handle: Handle, base: string, within = '', depth = 0): Promise<Reviewed[]> {
  const options = { folder: within };
  const [diff, unmerged] = await Promise.all([
    scriptInside(handle, WORKING_DIFF, [...DIFF, base], options),
    gitInside(handle, ['ls-files', '--unmerged', '-z'], options),
  ]);
  const conflicts = new Set(nulFields(unmerged).map((row) => toText(row.slice(row.indexOf('\t') + 1))));
  const changes: Reviewed[] = [];
  for (const each of await parseRawDiff(diff)) {
    if (shouldYield()) await yieldToEventLoop();
    const path = within + each.path;
    const change = {
      ...each,
      path,
      within,
      oldPath: each.oldPath && within + each.oldPath,
      after: each.after && { ...each.after, id: null },
    };
    changes.push(conflicts.has(each.path) ? { ...change, kind: 'conflict' } : change);
    if (each.before?.mode !== MODE.submodule || each.after?.mode !== MODE.submodule || depth >= MAX_NESTING)
      continue;
    // A submodule that lacks the commit still shows as changed, without its files.
    const inner = await workingChanges(handle, objectId(each.before.id ?? ''), `${path}/`, depth + 1).catch(
      () => [],
    );
    for (const file of inner) changes.push(file);
  }
  return changes;
}

/** All of a session's work, committed or not. In place, where it cannot commit, that is all since HEAD. */
export async function readReview(handle: Handle, session: Session) {
  const head = await tryGitInside(handle, ['rev-parse', '--quiet', '--verify', 'HEAD']);
  if (head.code > 1) return whyNoGit(session, head);
  const origin = session.workspace.kind === 'clone' ? session.workspace.origin : null;
  const own = objectId(
    head.code === 0 ? head.stdout : await gitInside(handle, ['hash-object', '-t', 'tree', '/dev/null']),
  );
  // A repository that was started anew in the clone has no base.
  const base = origin
    ? await findBases(handle, origin.cloneCommit).then(
        ({ merged }) => merged,
        () => own,
      )
    : own;

  const all = await withoutUnchanged(session, await workingChanges(handle, base));
  const listed = all.slice(0, MAX_CHANGES);
  const stamps = await stampsOf(
    handle,
    listed.map(({ path }) => path),
  );
  const files: (Reviewed & { stamp: string })[] = [];
  for (const [index, file] of listed.entries()) {
    if (shouldYield()) await yieldToEventLoop();
    files.push({ ...file, stamp: sha256(JSON.stringify([file, stamps[index]])).slice(0, 12) });
  }
  return {
    kind: 'repository' as const,
    /** `stamp` changes whenever the file's diff does. */
    files,
    unlisted: all.length - listed.length,
    added: all.reduce((sum, { added = 0 }) => sum + added, 0),
    removed: all.reduce((sum, { removed = 0 }) => sum + removed, 0),
  };
}
