import { toText } from '../common/fileNames.ts';
import { below, encodeTree, INHERITED } from '../protocol/snapshotTree.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Objects } from './objects.ts';
import type { Step } from './restore.ts';
import { restore } from './restore.ts';

async function* plan(objects: Objects, path: string, from: string | null, to: string): AsyncGenerator<Step> {
  const before = new Map((from ? await objects.tree(from) : []).map((entry) => [entry.name, entry]));
  const entries = await objects.tree(to);
  const names = new Set(entries.map(({ name }) => name));
  const inherited = entries.filter(({ kind, ref }) => kind === 'unkept' && ref === INHERITED);
  yield {
    path,
    to: null,
    open: from ? {} : { only: [...names], inherited: inherited.map(({ name }) => name) },
  };
  for (const { name, kind } of before.values())
    if (!names.has(name) && kind !== 'unkept') yield { path: below(path, name), to: null };

  for (const entry of entries) {
    const [here, old] = [below(path, entry.name), before.get(entry.name)];
    if (entry.kind === 'unkept' || (old && encodeTree([old]) === encodeTree([entry]))) continue;
    if (entry.kind === 'folder')
      yield* plan(objects, here, old?.kind === 'folder' ? old.ref : null, entry.ref);
    yield { path: here, to: entry };
  }
}

/**
 * Makes a folder that nothing else is using exactly as an exact snapshot has it. `from` is what it holds now,
 * if that is known. Running it again finishes an interrupted run. Gives the inherited paths that were not there.
 */
export async function rebuild(
  objects: Objects,
  handle: Handle,
  root: string,
  from: string | null,
  to: string,
  signal?: AbortSignal,
): Promise<string[]> {
  return (await restore(objects, { handle, root, signal }, plan(objects, '', from, to))).flat().map(toText);
}
