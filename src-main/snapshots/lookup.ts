import { below, type Entry } from '../protocol/snapshotTree.ts';
import type { Objects } from './objects.ts';

/** Finds paths in one snapshot, and reads each of its folders only once. */
export class TreeLookup {
  readonly #folders = new Map<string, Map<string, Entry>>();

  constructor(
    private readonly objects: Objects,
    private readonly tree: string,
  ) {}

  /** Empty where the path is no folder. */
  async list(folder: string): Promise<Map<string, Entry>> {
    const known = this.#folders.get(folder);
    if (known) return known;
    const entry = folder ? await this.at(folder) : { kind: 'folder', ref: this.tree };
    const entries = entry?.kind === 'folder' ? await this.objects.tree(entry.ref) : [];
    const listed = new Map(entries.map((each) => [each.name, each]));
    this.#folders.set(folder, listed);
    return listed;
  }

  async at(path: string): Promise<Entry | null> {
    const slash = path.lastIndexOf('/');
    return (await this.list(path.slice(0, Math.max(slash, 0)))).get(path.slice(slash + 1)) ?? null;
  }

  /** The paths of all but folders, at any depth below a folder. */
  async filesBelow(folder: string): Promise<string[]> {
    const found: string[][] = [];
    for (const { name, kind } of (await this.list(folder)).values())
      found.push(kind === 'folder' ? await this.filesBelow(below(folder, name)) : [below(folder, name)]);
    return found.flat();
  }
}

/** A tree with one entry put in or taken out, and folders made for it as needed. What the tree leaves out stays left out. */
export async function withFile(
  objects: Objects,
  tree: string | null,
  path: string,
  file: Entry | null,
): Promise<string> {
  const [name = '', ...rest] = path.split('/');
  const entries = tree ? await objects.tree(tree) : [];
  const old = entries.find((each) => each.name === name);
  if (tree && old?.kind === 'unkept' && rest.length > 0) return tree;
  const folder = old?.kind === 'folder' ? old : null;
  if (tree && !file && rest.length > 0 && !folder) return tree;
  const entry: Entry | null =
    rest.length === 0
      ? file && { ...file, name }
      : {
          name,
          kind: 'folder',
          mode: folder?.mode ?? 0o755,
          size: 0,
          ref: await withFile(objects, folder?.ref ?? null, rest.join('/'), file),
        };
  return objects.putTree([...entries.filter((each) => each !== old), ...(entry ? [entry] : [])]);
}
