import type { Stats } from 'node:fs';
import { copyFile, stat, utimes } from 'node:fs/promises';
import path from 'node:path';
import { nullIfMissing } from '../common/errors.ts';
import { nulFields, nulList, toText } from '../common/fileNames.ts';
import { look } from '../repository/workingTree.ts';
import { MODE } from './changes.ts';
import { type Files, parseEntries } from './objects.ts';
import type { Quarantine } from './quarantine.ts';

/** The copy keeps the time of the index, by which git knows which of its entries it cannot trust. */
async function copyIndex(store: Quarantine) {
  const [from, to] = [path.join(store.gitFolder, 'index'), path.join(await store.newFolder(), 'index')];
  const stats = await stat(from).catch(nullIfMissing);
  if (stats) {
    await copyFile(from, to);
    await utimes(to, stats.atime, Math.floor(stats.mtimeMs / 1000));
  }
  return { GIT_INDEX_FILE: to };
}

/** The user's working files, as their own git would store them. Their index is read and never changed. */
export class UserFiles {
  /** What was on the disk when each path was read. */
  readonly stats = new Map<string, Stats | null>();
  readonly #versions: Files = new Map();

  private constructor(
    private readonly store: Quarantine,
    private readonly index: Record<string, string>,
    /** The letter that `git ls-files -v` gives each tracked path. */
    private readonly marks: Map<string, string>,
  ) {}

  static async open(store: Quarantine): Promise<UserFiles> {
    const index = await copyIndex(store);
    const rows = nulFields(await store.bytes(['ls-files', '-v', '-z'], '', index));
    return new UserFiles(store, index, new Map(rows.map((row) => [toText(row.slice(2)), row[0] ?? ''])));
  }

  tracks(name: string): boolean {
    return this.marks.has(name);
  }

  /** It is marked `assume-unchanged` or `skip-worktree`, so their git does not see edits to it. */
  overlooks(name: string): boolean {
    return /[a-zS]/.test(this.marks.get(name) ?? '');
  }

  /** A sparse checkout leaves this path out, so its absence is no deletion. Known once it has been read. */
  isSparse(name: string): boolean {
    return this.marks.get(name)?.toUpperCase() === 'S' && this.stats.get(name) === null;
  }

  /** The result may have other paths too. */
  async read(paths: string[]): Promise<Files> {
    const fresh = [...new Set(paths)].filter((name) => !this.#versions.has(name));
    if (fresh.length === 0) return this.#versions;
    const present: string[] = [];
    const submodules = new Set<string>();
    for (const name of fresh) {
      const stats = await look(this.store.root, name);
      this.stats.set(name, stats);
      if (stats?.isFile() || stats?.isSymbolicLink()) present.push(name);
      else if (stats && this.tracks(name) && (await look(this.store.root, `${name}/.git`)))
        submodules.add(name);
    }
    const update = async (options: string[], names: string[]) =>
      names.length > 0 &&
      this.store.bytes(['update-index', ...options, '-z', '--stdin'], nulList(names), this.index);
    // Applying must not overwrite such edits, so here git has to look.
    const marked = present.filter((name) => this.overlooks(name));
    for (const option of ['--no-assume-unchanged', '--no-skip-worktree']) await update([option], marked);
    await update(['--add', '--replace'], [...present, ...submodules]);
    const entries = parseEntries(await this.store.bytes(['ls-files', '--stage', '-z'], '', this.index));
    const onDisk = new Set(present);
    for (const name of fresh) {
      const entry = entries.get(name) ?? null;
      const counts = onDisk.has(name) || this.isSparse(name) || entry?.mode === MODE.submodule;
      this.#versions.set(name, counts ? entry : null);
    }
    return this.#versions;
  }
}
