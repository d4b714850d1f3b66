import { BerthError } from '../common/errors.ts';
import { below, type Entry, sameEntry } from '../protocol/snapshotTree.ts';
import type { Objects } from './objects.ts';

/** Above any scope's number of entries. Trees that name each other many times over could list far more. */
const MAX_DIFFERENCES = 2_000_000;

export interface Difference {
  path: string;
  from: Entry | null;
  to: Entry | null;
}

const isLeftOut = (entry: Entry | null) => entry?.kind === 'unkept' && entry.ref === '';

/**
 * Every path that differs between two trees, each folder before its contents. Equal folders are not opened.
 * With `left out`, it gives instead the paths that only the first tree leaves out.
 */
export async function compare(
  objects: Objects,
  fromTree: string,
  toTree: string,
  only?: 'left out',
): Promise<Difference[]> {
  const found: Difference[] = [];
  const read = async (tree: string | null) =>
    new Map((tree ? await objects.tree(tree) : []).map((entry) => [entry.name, entry]));
  const treeOf = (entry: Entry | null) => (entry?.kind === 'folder' ? entry.ref : null);

  async function visit(folder: string, a: string | null, b: string | null): Promise<void> {
    if (a === b) return;
    const [before, after] = [await read(a), await read(b)];
    for (const name of [...new Set([...before.keys(), ...after.keys()])].sort()) {
      const [path, from, to] = [below(folder, name), before.get(name) ?? null, after.get(name) ?? null];
      if (only && isLeftOut(from) && to && !isLeftOut(to)) found.push({ path, from, to });
      if (sameEntry(from, to) || isLeftOut(from) || isLeftOut(to)) continue;
      if (!only && found.push({ path, from, to }) > MAX_DIFFERENCES)
        throw new BerthError('too-large', 'More files differ than Berth can list.');
      await visit(path, treeOf(from), treeOf(to));
    }
  }
  await visit('', fromTree, toTree);
  return found;
}
