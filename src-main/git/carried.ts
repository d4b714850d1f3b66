import { isRegular, MODE, type Version } from './changes.ts';
import { withdrawal } from './lineEdits.ts';
import { readLines, same, writeLines } from './merge.ts';
import type { Quarantine } from './quarantine.ts';

/** One path that had uncommitted changes when the session began. All versions are as the user's git stores them. */
export interface CarriedVersions {
  base: Version | null;
  start: Version | null;
  /** In the user's working tree now. */
  mine: Version | null;
  /** In the newest commit of the user's that the session builds on. */
  upstream: Version | null;
  /** As the session had it when it was landed or applied before. */
  earlier: (Version | null)[];
}

/**
 * Takes what the user no longer has of a carried change out of one of the session's versions.
 * `undefined`: the session's own edits build on it.
 */
export type Withdraw = (version: Version | null) => Promise<Version | null | undefined>;

export async function planWithdrawal(store: Quarantine, versions: CarriedVersions): Promise<Withdraw> {
  const { base, start, mine, upstream, earlier } = versions;
  if (same(mine, start) || same(upstream, start) || same(base, start)) return async (version) => version;
  const precedents = [upstream, ...earlier].filter((each) => !same(each, start) && !same(each, base));
  // Landing a submodule's commit is for the submodule to decide.
  const excused = precedents.length > 0 || start?.mode === MODE.submodule;
  const whole: Withdraw = async (version) => {
    if (same(version, start)) return base;
    return same(version, base) || same(version, mine) || version === null || excused ? version : undefined;
  };
  if (!start || !mine) return whole;

  const texts = await Promise.all(
    [base, start, mine, upstream, ...precedents].map((each) => readLines(store, each)),
  );
  const [baseLines, startLines, mineLines, upstreamLines, ...others] = texts;
  const inLines =
    baseLines &&
    startLines &&
    mineLines &&
    withdrawal(
      baseLines,
      startLines,
      upstream && upstreamLines ? [mineLines, upstreamLines] : [mineLines],
      others.filter((each) => each !== null),
    );
  const onlyMode = base && isRegular(start.mode) && [base.id, mine.id].includes(start.id);
  return async (version) => {
    if (!version || !isRegular(version.mode) || same(version, base)) return whole(version);
    const mode = version.mode === start.mode && mine.mode !== start.mode ? (base ?? mine).mode : version.mode;
    if (onlyMode) return { mode, id: version.id };
    const lines = inLines && (await readLines(store, version));
    if (!inLines || !lines) return whole(version);
    const left = inLines(lines);
    if (left) return { mode, id: await writeLines(store, left) };
    return same(version, mine) ? version : undefined;
  };
}
