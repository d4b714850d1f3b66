import { isRegular, MODE, type Version } from './changes.ts';
import type { Incoming } from './incoming.ts';
import { withdrawal } from './lineEdits.ts';
import { readLines, same, writeLines } from './merge.ts';
import { type Files, filesOf, preload } from './objects.ts';
import type { Quarantine } from './quarantine.ts';
import type { StoredForm } from './storedForm.ts';
import type { UserFiles } from './userFiles.ts';

/** One path that had uncommitted changes when the session began. All versions are as the user's git stores them. */
interface Versions {
  base: Version | null;
  start: Version | null;
  /** Where the user may still have the change: their working tree first, then their newer commits. */
  holders: (Version | null)[];
  /** Versions that have landed already, or that the user has committed. Their edits of the same lines stand. */
  precedents: (Version | null)[];
}

/**
 * Takes what the user no longer has of a carried change out of one of the session's versions.
 * `undefined`: the session's own edits build on it.
 */
type Withdraw = (version: Version | null) => Promise<Version | null | undefined>;

/** What becomes of one carried change. */
export interface Carried {
  /** In the commit that the session started from. */
  base: Version | null;
  /** With as much of the change as may land. */
  kept: Version | null;
  withdraw: Withdraw;
  /** Why not all of it lands. */
  reason?: 'withdrawn' | 'dropped';
}

function planWithdrawal(store: Quarantine, { base, start, holders, precedents: all }: Versions): Withdraw {
  if ([base, ...holders].some((each) => same(each, start))) return async (version) => version;
  const precedents = all.filter((each) => !same(each, start) && !same(each, base));
  // Landing a submodule's commit is for the submodule to decide.
  const excused = precedents.length > 0 || start?.mode === MODE.submodule;
  const isHeld = (version: Version | null) => holders.some((each) => same(each, version));
  const whole: Withdraw = async (version) => {
    if (same(version, start)) return base;
    return same(version, base) || isHeld(version) || version === null || excused ? version : undefined;
  };
  const present = holders.filter((each) => each !== null);
  const [mine] = present;
  if (!start || !mine || !isRegular(start.mode)) return whole;

  const texts = async (versions: (Version | null)[]) =>
    (await Promise.all(versions.map((each) => readLines(store, each)))).filter((each) => each !== null);
  const plan = async () => {
    const [[baseLines], [startLines], held] = [
      await texts([base]),
      await texts([start]),
      await texts(present),
    ];
    return (
      baseLines &&
      startLines &&
      held.length > 0 &&
      withdrawal(baseLines, startLines, held, await texts(precedents))
    );
  };
  let planned: ReturnType<typeof plan> | undefined;
  const onlyMode = base && [base.id, mine.id].includes(start.id);
  const allGone = holders.every((each) => same(each, base));
  return async (version) => {
    if (!version || !isRegular(version.mode) || same(version, base) || (allGone && same(version, start)))
      return whole(version);
    const mode = version.mode === start.mode && mine.mode !== start.mode ? (base ?? mine).mode : version.mode;
    if (onlyMode) return { mode, id: version.id };
    const inLines = await (planned ??= plan());
    const lines = inLines && (await readLines(store, version));
    if (!inLines || !lines) return whole(version);
    const left = inLines(lines);
    if (left) return { mode, id: await writeLines(store, left, version) };
    return isHeld(version) ? version : undefined;
  };
}

interface Options {
  /** The tip of the base branch, while the user has another checked out. */
  away: string | null;
  includes(path: string): boolean;
  submoduleCommit(path: string, id: string): string;
}

/** Finds out how much of each of these carried changes the user still has. */
export async function readCarried(
  { incoming, form, userFiles }: { incoming: Incoming; form: StoredForm; userFiles: UserFiles },
  paths: string[],
  { away, includes, submoduleCommit }: Options,
): Promise<Map<string, Carried>> {
  const { store, start, tip, earlier, renames } = incoming;
  const wanted = new Set(paths);
  const atStart = await form.convert(start, (name) => wanted.has(name));
  const [base, upstream] = [await filesOf(store, start.base.real), await filesOf(store, tip.base.real)];
  const committed = [upstream, ...(away ? [await filesOf(store, away)] : [])];
  const mine = await userFiles.read([...atStart.keys()]);
  const landed: Files[] = [];
  for (const commit of earlier) landed.push(await form.convert(commit, (name) => wanted.has(name)));
  const differing = [...atStart]
    .filter(([name, version]) => !same(version, mine.get(name)))
    .map(([name]) => name);
  await preload(
    store,
    [base, atStart, mine, ...committed].flatMap((files) => differing.map((name) => files.get(name))),
  );
  const moved = new Set(paths.some((name) => !tip.files.has(name)) ? (await renames(tip)).values() : []);

  const carried = new Map<string, Carried>();
  for (const [name, version] of atStart) {
    const at = (files: Files) => files.get(name) ?? null;
    const first =
      version?.mode === MODE.submodule ? { ...version, id: submoduleCommit(name, `${version.id}`) } : version;
    const gone = !tip.files.has(name);
    // The user's git does not see edits to a marked file, and what the session has dropped is no part of its work.
    const counts = !userFiles.overlooks(name) && (!gone || moved.has(name));
    const planned = planWithdrawal(store, {
      base: at(base),
      start: first,
      holders: includes(name) ? [first] : [counts ? at(mine) : at(base), ...committed.map(at)],
      precedents: [at(upstream), ...landed.filter((files) => files.has(name)).map(at)],
    });
    const withdraw: Withdraw = (each) => planned(same(each, version) ? first : each);
    const left = (await withdraw(version)) ?? null;
    const lessened = !same(left, first);
    const reason = gone ? lessened && same(at(mine), first) && 'dropped' : lessened && 'withdrawn';
    carried.set(name, {
      base: at(base),
      kept: moved.has(name) && gone ? at(base) : left,
      withdraw,
      reason: reason || undefined,
    });
  }
  return carried;
}
