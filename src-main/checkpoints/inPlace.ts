import { z } from 'zod';
import { toText } from '../common/fileNames.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import { changesNoData } from '../snapshots/databases.ts';
import type { Difference } from '../snapshots/difference.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';

const affectedSchema = z.object({
  path: z.string(),
  change: z.enum(['changed', 'restored', 'deleted']),
  /** The user has changed it since the kept session was forked, and that change is replaced. */
  yours: z.boolean().optional(),
});

/** What the user has agreed may change in their own folder. */
export const consentSchema = z.object({
  /** Whatever differs by then, as `--yes` says. */
  confirmed: z.boolean().optional(),
  /** The files that a dialog listed. No other changes. */
  listed: z.array(affectedSchema).optional(),
});

export type Affected = z.infer<typeof affectedSchema>;
export type Consent = z.infer<typeof consentSchema>;

interface Trees {
  now: string;
  to: string;
  /** For Keep: what `to` was made from. Only the difference between these two is brought into the folder. */
  base?: string;
}

const isFile = (entry: Entry | null) => entry !== null && entry.kind !== 'folder';
const keyOf = ({ path, change, yours = false }: Affected) => `${change} ${yours} ${path}`;
const pathsOf = (differences: Difference[]) => differences.map(({ path }) => path);

/** What making the user's folder as `to` has it would change, and what must stay although it differs. */
export async function planInPlace(
  snapshots: Pick<Snapshots, 'compare' | 'databases'>,
  { now, to, base }: Trees,
  listed?: Affected[],
) {
  const differences = await snapshots.compare(now, to);
  const databases = (await snapshots.databases(now, to, differences)).map(({ members }) => pathsOf(members));
  const inDatabase = new Set(databases.flat());
  const matters = (each: Difference) => !(inDatabase.has(each.path) && changesNoData(each));
  /** A change to one file of a database is a change to all of them. */
  const withDatabases = (changed: Difference[]) => {
    const found = new Set(pathsOf(changed.filter(matters)));
    for (const path of databases.filter((paths) => paths.some((each) => found.has(each))).flat())
      found.add(path);
    return found;
  };
  const changedSince = async (tree: string) =>
    base ? withDatabases(await snapshots.compare(base, tree)) : null;
  const [work, yours] = [await changedSince(to), await changedSince(now)];
  // Every `.git` is the user's, also where they have none.
  const wanted = differences.filter(
    ({ path }) => (!work || work.has(path)) && !path.split('/').includes('.git'),
  );

  const changes = wanted
    .filter(({ from, to }) => isFile(from) || isFile(to))
    .map(({ path, from, to }) => {
      const change = !isFile(to) ? 'deleted' : isFile(from) ? 'changed' : 'restored';
      const file: Affected = { path: toText(path), change, ...(yours?.has(path) && { yours: true }) };
      return { path, from, to, file };
    });
  const agreed = listed && new Set(listed.map(keyOf));
  const unlisted = withDatabases(changes.filter(({ file }) => agreed && !agreed.has(keyOf(file))));
  const done = new Set(pathsOf(wanted).filter((path) => !unlisted.has(path)));
  return {
    files: changes.map(({ file }) => file),
    unlisted: changes.filter((each) => unlisted.has(each.path) && matters(each)).map(({ file }) => file.path),
    spared: pathsOf(differences).filter((path) => !done.has(path)),
  };
}
