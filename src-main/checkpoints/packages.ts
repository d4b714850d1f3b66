import type { Recording } from '../model/checkpoint.ts';
import { type Entry, INHERITED } from '../protocol/snapshotTree.ts';
import type { Difference } from '../snapshots/difference.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';

/** What running a project writes among its packages. */
const CACHE = /(^|\/)(__pycache__|\.cache|\.vite(-temp|est)?|\.tmp|\.astro)(\/|$)/;
const IN_WORKSPACE = /(^|\/)(node_modules|site-packages)\//;
const IN_CONTAINER = /^(usr|opt)\/|\/(node_modules|site-packages|gems)\//;

const isInherited = (entry: Entry | null) => entry?.kind === 'unkept' && entry.ref === INHERITED;

/** Whether the differences of a layer show a change to a path that `counts`. */
export function changesPackages(differences: Difference[], counts: (path: string) => boolean): boolean {
  const own = differences.filter(({ to }) => !isInherited(to));
  const parents = new Set(own.map(({ path }) => path.replace(/\/?[^/]*$/, '')));
  return own.some(({ path, from, to }) => {
    if (CACHE.test(path) || !counts(path)) return false;
    // A folder from the layer below that was changed, and has nothing new in it, has lost something.
    return to?.kind !== 'folder' || (isInherited(from) && !parents.has(path));
  });
}

/** Whether installed packages differ between two moments of a session. Undo turn leaves those alone. */
export async function packagesDiffer(snapshots: Snapshots, from: Recording, to: Recording): Promise<boolean> {
  if (from.environment.id !== to.environment.id) return true;
  const differ = async (before: string | undefined, after: string | undefined, pattern?: RegExp) =>
    before && after
      ? changesPackages(await snapshots.compare(before, after), (path) => pattern?.test(path) ?? true)
      : before !== after;
  for (const folder of Object.keys({ ...from.folders, ...to.folders }))
    if (await differ(from.folders[folder], to.folders[folder])) return true;
  return (await differ(from.files, to.files, IN_WORKSPACE)) || differ(from.root, to.root, IN_CONTAINER);
}
