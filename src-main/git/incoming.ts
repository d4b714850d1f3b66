import { BerthError } from '../common/errors.ts';
import { type Origin, recordedStart, type Start } from '../model/origin.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitInside, OBJECT_ID, objectId, tryGitInside } from '../sandbox/workspaceGit.ts';
import { REFS } from './base.ts';
import { parseRawDiff } from './changes.ts';
import { changesBetween, type Files, lines, readObjects, sizesOf } from './objects.ts';
import type { Quarantine } from './quarantine.ts';
import { receiveBlobs, receiveHistory } from './receive.ts';
import type { Snapshot } from './snapshot.ts';
import { stoodInFor } from './standIn.ts';

/** A commit that the clone got from the user. */
export interface Base {
  inClone: string;
  /** In the user's repository. It differs where the clone has a stand-in. */
  real: string;
}

/** A commit that was made in the session, or else one of its bases. */
export interface SessionCommit {
  id: string;
  /** None for a base. */
  parents: string[];
  /** The commit object, in latin1. */
  raw: string;
  /** Set for a base: the commit of the user's that it is, or stands in for. */
  landsAs?: string;
  /** The newest base that it builds on, or the session's first if it has gone behind that. */
  base: Base;
  /** How it differs from that base in the clone, by paths of the user's repository. */
  files: Files;
}

/** The history of the clone, or of one submodule, on the host and not yet as the user's git would store it. */
export interface Incoming {
  snapshot: Snapshot;
  store: Quarantine;
  prefix: string;
  /** Parents come before their children. */
  commits: Map<string, SessionCommit>;
  tip: SessionCommit;
  /** The files as the session began. */
  start: SessionCommit;
  /** The tips as it was landed or applied before. */
  earlier: SessionCommit[];
  applied: SessionCommit | null;
  keptEncrypted: boolean;
  /** The files that a commit has moved since the start: each old path by its new one. */
  renames(commit: SessionCommit): Promise<Map<string, string>>;
  /** Brings the contents of files. */
  fetch(ids: string[]): Promise<void>;
}

/** The ids of the clone that landing starts from. Those from its refs count only as Berth itself recorded them. */
async function findMarks(handle: Handle, store: Quarantine, { within: folder }: Snapshot, origin: Origin) {
  const tips = Object.values(origin.landed ?? {}).flatMap(({ snapshots }) => snapshots[folder]?.tip ?? []);
  const body = Buffer.from(lines([REFS.base, REFS.start, REFS.applied, ...tips]));
  const [baseRef, startRef, appliedRef, ...there] = (
    await gitInside(handle, ['cat-file', '--batch-check=%(objectname)'], { folder, body })
  )
    .toString()
    .split('\n')
    .map((row) => (OBJECT_ID.test(row) ? row : undefined));
  const newest = folder ? objectId(baseRef) : origin.cloneCommit;
  const start: Start | null =
    !folder || startRef ? recordedStart(origin, folder ? startRef : undefined) : null;
  // A rewind takes what was applied out of the clone, so the host keeps a copy. A fork has only the ref.
  const recorded = origin.landed?.['']?.snapshots[folder]?.tip;
  const onHost = recorded && (await store.resolve(`${recorded}^{commit}`));
  const inClone = appliedRef && [...origin.safe, ...tips].includes(appliedRef) ? appliedRef : null;
  return {
    newest,
    start,
    applied: onHost || inClone,
    earlier: [...tips.filter((tip) => there.includes(tip)), ...(inClone ? [inClone] : [])],
  };
}

/** What both the clone and the user's repository have, and so need not travel. */
async function findShared(handle: Handle, folder: string, store: Quarantine, newest: string, prefix: string) {
  const raw = (await gitInside(handle, ['cat-file', 'commit', newest], { folder })).toString('latin1');
  const real = stoodInFor(raw) ?? newest;
  const shared = await store.resolve(prefix ? `${real}:${prefix}` : `${real}^{commit}`);
  const inClone = shared && (await tryGitInside(handle, ['cat-file', '-e', shared], { folder })).code === 0;
  return inClone ? [`^${shared}`] : [];
}

export async function bringIn(
  handle: Handle,
  store: Quarantine,
  snapshot: Snapshot,
  origin: Origin,
): Promise<Incoming> {
  const { within: folder } = snapshot;
  const prefix = folder ? '' : origin.prefix;
  const { newest, start, applied, earlier } = await findMarks(handle, store, snapshot, origin);
  const inClone = [snapshot.tip, ...earlier];
  const tips = [...inClone, ...(applied ? [applied] : [])];
  const bases = [newest, ...(start ? [start.commit] : [])];
  const shared = await findShared(handle, folder, store, newest, prefix);
  await receiveHistory(handle, folder, store, [
    ...inClone,
    ...bases,
    ...(start ? [start.tree] : []),
    ...shared,
  ]);

  const list = ['rev-list', '--reverse', '--topo-order', '--parents', ...tips, '--not', ...bases];
  const rows = (await store.text(list)).split('\n').filter(Boolean);
  const own = new Map(rows.map((row) => row.split(' ')).map(([id = '', ...parents]) => [id, parents]));
  const outside = [...bases, ...tips, ...[...own.values()].flat()].filter((id) => !own.has(id));
  const raws = new Map<string, string>();
  for await (const [id, bytes] of readObjects(store, [...outside, ...own.keys()]))
    raws.set(id, bytes.toString('latin1'));

  const commits = new Map<string, SessionCommit>();
  for (const id of outside) {
    const raw = raws.get(id) ?? '';
    const base = { inClone: id, real: stoodInFor(raw) ?? id };
    commits.set(id, { id, parents: [], raw, landsAs: base.real, base, files: new Map() });
  }
  const reals = [...commits.values()].map(({ base }) => base.real);
  const found = await sizesOf(store, reals);
  if (reals.some((real) => !found.has(real)))
    throw new BerthError(
      'project',
      "The session's history does not start from a commit that the project has.",
    );

  const get = (id: string) => commits.get(id) as SessionCommit;
  const filesSince = async ({ inClone }: Base, id: string): Promise<Files> =>
    new Map(
      Array.from(await changesBetween(store, inClone, id), ([name, { after }]) => [prefix + name, after]),
    );
  const first = get(start?.commit ?? newest);
  for (const id of new Set(outside)) {
    if (id !== first.id && (await store.isAncestor(id, first.id)))
      commits.set(id, { ...get(id), base: first.base, files: await filesSince(first.base, id) });
  }
  for (const [id, parents] of own) {
    let { base } = get(parents[0] ?? newest);
    for (const { base: other } of parents.slice(1).map(get))
      if (other.inClone !== base.inClone && !(await store.isAncestor(other.inClone, base.inClone)))
        base = other;
    commits.set(id, { id, parents, raw: raws.get(id) ?? '', base, files: await filesSince(base, id) });
  }
  const renamed = new Map<string, Promise<Map<string, string>>>();
  // The sandbox has the large files that this takes, and can gain nothing by a false answer.
  const findRenames = async (id: string) => {
    const args = [
      'diff-tree',
      '-r',
      '-z',
      '--raw',
      '--find-renames',
      '--diff-filter=R',
      start?.tree ?? first.id,
      id,
    ];
    const { stdout } = await tryGitInside(handle, args, { folder });
    return new Map(
      (await parseRawDiff(stdout)).map(({ path, oldPath }) => [prefix + path, prefix + oldPath]),
    );
  };
  return {
    snapshot,
    store,
    prefix,
    commits,
    tip: get(snapshot.tip),
    start: start ? { ...first, id: start.tree, files: await filesSince(first.base, start.tree) } : first,
    earlier: tips.slice(1).map(get),
    applied: applied ? get(applied) : null,
    keptEncrypted: Boolean(origin.keptEncrypted),
    renames({ id }) {
      const found = renamed.get(id) ?? findRenames(id);
      renamed.set(id, found);
      return found;
    },
    fetch: (ids) => receiveBlobs(handle, folder, store, ids),
  };
}
