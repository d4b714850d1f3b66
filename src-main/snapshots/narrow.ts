import { toBytes } from '../common/fileNames.ts';
import { below, type Entry, leftOut, type Scope, tooLargeToKeep } from '../protocol/snapshotTree.ts';
import type { Objects } from './objects.ts';

/** Remembered results by folder. Their keys are the exact trees, so an unchanged folder is not opened. */
export type Narrowed = Map<string, string | null>;

/** The tree that a scan with this scope would have given, made from an exact snapshot of the same moment. */
export async function narrow(objects: Objects, tree: string, scope: Scope, known: Narrowed): Promise<string> {
  const [names, paths] = [new Set(scope.skipNames.map(toBytes)), new Set(scope.skipPaths.map(toBytes))];

  /** `null` for a folder that is left out. */
  async function visit(path: string, hash: string): Promise<string | null> {
    const key = `${hash} ${path} ${scope.skipPaths.filter((each) => toBytes(each).startsWith(path))}`;
    const earlier = known.get(key);
    if (earlier === null || (earlier && objects.has('trees', earlier))) return earlier;
    const all = await objects.tree(hash);
    const marked = path && all.some(({ name }) => scope.skipMarkers.includes(name));
    const entries: Entry[] = [];
    for (const { name, kind, mode, size, ref, mtime = 0 } of marked ? [] : all) {
      if (names.has(name) || paths.has(below(path, name))) continue;
      const inside = kind === 'folder' ? await visit(below(path, name), ref) : ref;
      if (inside === null) entries.push(leftOut(name));
      else if (kind === 'pieces') entries.push(tooLargeToKeep(name, mode, size, mtime));
      else entries.push({ name, kind, mode, size, ref: inside });
    }
    const result = marked ? null : await objects.putTree(entries);
    known.set(key, result);
    return result;
  }
  return (await visit('', tree)) ?? tree;
}
