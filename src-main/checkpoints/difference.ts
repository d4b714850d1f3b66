import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Objects } from './objects.ts';
import { contentsOf } from './rebuild.ts';
import { below, type Entry, type Scope, sameEntry, toText } from './tree.ts';

/** Above any scope's number of entries. Trees that name each other many times over could list far more. */
const MAX_DIFFERENCES = 2_000_000;

export interface Difference {
  way: string;
  from: Entry | null;
  to: Entry | null;
}

const isLeftOut = (entry: Entry | null) => entry?.kind === 'unkept' && entry.ref === '';

/** Every path that differs between two trees, each folder before its contents. Equal folders are not opened. */
export async function compare(objects: Objects, fromTree: string, toTree: string): Promise<Difference[]> {
  const found: Difference[] = [];
  const read = async (tree: string | null) =>
    new Map((tree ? await objects.tree(tree) : []).map((entry) => [entry.name, entry]));
  const treeOf = (entry: Entry | null) => (entry?.kind === 'folder' ? entry.ref : null);

  async function visit(folder: string, a: string | null, b: string | null): Promise<void> {
    if (a === b) return;
    const [before, after] = [await read(a), await read(b)];
    for (const name of [...new Set([...before.keys(), ...after.keys()])].sort()) {
      const [way, from, to] = [below(folder, name), before.get(name) ?? null, after.get(name) ?? null];
      if (sameEntry(from, to) || isLeftOut(from) || isLeftOut(to)) continue;
      if (found.push({ way, from, to }) > MAX_DIFFERENCES)
        throw new BerthError('too-large', 'More files differ than Berth can list.');
      await visit(way, treeOf(from), treeOf(to));
    }
  }
  await visit('', fromTree, toTree);
  return found;
}

/** The paths that `apply` did not bring back. */
export interface LeftAlone {
  /** They are no longer as the first tree has them. */
  changed: string[];
  /** Their contents were never recorded. */
  unkept: string[];
}

/** Makes the differences in the sandbox, each file atomically. Running it again finishes an interrupted run. */
export async function apply(
  objects: Objects,
  handle: Handle,
  { root, maxFileBytes, exact }: Scope,
  differences: Difference[],
): Promise<LeftAlone> {
  const changed = new Set<string>();
  const replace = async ({ way, from, to }: Difference) => {
    // A damaged record is found before the file is touched.
    if (to?.kind === 'pieces') for await (const _ of contentsOf(objects, to));
    const body =
      to?.kind === 'pieces'
        ? contentsOf(objects, to)
        : to?.kind === 'file'
          ? await objects.blob(to.ref)
          : undefined;
    const input = { root, way, from, to, maxFileBytes, exact };
    const { result: done } = await handle.call('snapshot.replace', input, z.boolean(), { body });
    if (done) changed.delete(way);
    else changed.add(way);
  };
  const possible = differences.filter(({ to }) => to?.kind !== 'unkept');
  const goesFirst = ({ from, to }: Difference) =>
    from && (!to || (from.kind === 'folder') !== (to.kind === 'folder'));

  for (const each of possible.toReversed()) if (goesFirst(each)) await replace({ ...each, to: null });
  for (const each of possible) if (each.to) await replace(goesFirst(each) ? { ...each, from: null } : each);
  return {
    changed: [...changed].sort().map(toText),
    unkept: differences.filter(({ to }) => to?.kind === 'unkept').map(({ way }) => toText(way)),
  };
}
