import type { Version } from './changes.ts';

/** One path in every state that matters. `null` is no file. */
export interface Versions {
  base: Version | null;
  /** As the session began: the base, or the user's uncommitted version of then. */
  start: Version | null;
  /** As the session last applied it. Left out if it never has. */
  applied?: Version | null;
  /** In the user's working tree now. */
  mine: Version | null;
  theirs: Version | null;
}

export const same = (a: Version | null | undefined, b: Version | null | undefined): boolean =>
  a !== undefined && b !== undefined && a?.id === b?.id && a?.mode === b?.mode;

/** A version that the two may have grown from. `replaces`: merging from it can drop lines that the user wrote. */
export interface Ancestor {
  version: Version | null;
  replaces: boolean;
}

/** The ancestors to merge from, best first. `null` leaves the user's file as it is. */
export function ancestorsFor({ base, start, applied, mine, theirs }: Versions): Ancestor[] | null {
  if (same(mine, theirs)) return null;
  const carried = !same(start, base);
  // Going back to the base in the session takes back its own earlier work, and never the user's.
  if (same(theirs, base))
    return applied !== undefined && !carried ? [{ version: applied, replaces: false }] : null;
  if (same(theirs, start) && applied === undefined) return null;
  const fromBase = { version: base, replaces: false };
  if (same(mine, base)) return [fromBase];
  return [
    ...(applied === undefined ? [] : [{ version: applied, replaces: carried }]),
    fromBase,
    ...(carried ? [{ version: start, replaces: true }] : []),
  ];
}
