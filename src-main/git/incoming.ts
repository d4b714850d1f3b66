import type { Handle } from '../sandbox/handle.ts';
import { findBases, REFS } from './base.ts';
import { parseRawDiff } from './changes.ts';
import { graftCommits, graftTree } from './graft.ts';
import { objectId, tryGitInside } from './inside.ts';
import type { Origin } from './origin.ts';
import type { Quarantine } from './quarantine.ts';
import type { Snapshot } from './snapshot.ts';

/** The work of the clone, or of one submodule, on the host. Its ids and paths are those of the user's repository. */
export interface Incoming {
  snapshot: Snapshot;
  store: Quarantine;
  prefix: string;
  base: string;
  tip: string;
  /** See `REFS`. */
  start: string | null;
  applied: string | null;
}

export async function bringIn(
  handle: Handle,
  store: Quarantine,
  snapshot: Snapshot,
  origin: Origin,
): Promise<Incoming> {
  const { within: folder, tip } = snapshot;
  const prefix = folder ? '' : origin.prefix;
  const { merged: base } = await findBases(handle, folder ? undefined : origin.cloneCommit, folder);
  // These decide which of the user's files may be replaced, so they count only as Berth itself recorded them.
  const recorded = async (ref: string) => {
    const id = (await tryGitInside(handle, ['rev-parse', '--quiet', '--verify', ref], { folder })).stdout
      .toString()
      .trim();
    return origin.safe.includes(id) ? id : null;
  };
  const [start, applied] = [await recorded(REFS.start), await recorded(REFS.applied)];
  const commits = [tip, base, ...(applied ? [applied] : [])];
  const had = prefix ? [`^${base}^{tree}`] : (await store.resolve(`${base}^{commit}`)) ? [`^${base}`] : [];
  await store.receive(handle, folder, [...commits, ...(start ? [start] : []), ...had]);

  const grafted = prefix ? await graftCommits(store, prefix, commits) : null;
  const own = async (commit: string) =>
    objectId((await store.resolve(`${grafted?.get(commit) ?? commit}^{commit}`)) ?? '');
  const ownBase = await own(base);
  return {
    snapshot,
    store,
    prefix,
    base: ownBase,
    tip: await own(tip),
    start: start && (await graftTree(store, ownBase, prefix, start)),
    applied: applied && (await own(applied)),
  };
}

/** By path. Without `renames`, a rename is a deletion and an addition. */
export async function changesBetween(store: Quarantine, from: string, to: string, renames = false) {
  const raw = await store.bytes([
    'diff-tree',
    '-r',
    '-z',
    '--raw',
    '--no-abbrev',
    renames ? '--find-renames' : '--no-renames',
    '--ignore-submodules=none',
    from,
    to,
  ]);
  return new Map(parseRawDiff(raw).map((change) => [change.path, change]));
}
