import type { Snapshot } from 'fuzzysort';
import { nulFields, toText } from '../common/fileNames.ts';
import type { Handle } from '../sandbox/handle.ts';
import { tryGitInside } from '../sandbox/workspaceGit.ts';

const MAX_FOUND = 50;
export const MAX_FILTERED = 2000;
const MAX_WALKED_FILES = 500_000;
const MAX_NESTING = 4;
/** The keystrokes of one search share a listing; the next search gets a new one. */
const KEPT_MS = 2000;

/** Every file that git does not ignore. Without git, every file outside folders of packages. */
async function listFiles(handle: Handle, folder = '', depth = 0): Promise<string[]> {
  const list = (...args: string[]) =>
    tryGitInside(handle, ['--git-dir=.git', 'ls-files', '-z', ...args], { folder });
  const [tracked, deleted, others] = await Promise.all([
    list('--stage'),
    list('--deleted'),
    list('--others', '--exclude-standard', '--exclude=/node_modules/'),
  ]);
  if (tracked.code !== 0) {
    if (folder) return [];
    const { data } = await handle.call(
      'files.walk',
      { max: MAX_WALKED_FILES },
      {
        maxBytes: 256 * MAX_WALKED_FILES,
      },
    );
    return nulFields(data).map(toText);
  }
  const names = new Set(nulFields(others.stdout));
  for (const row of nulFields(tracked.stdout))
    names.add(row.slice(row.indexOf('\t') + 1) + (row.startsWith('160000') ? '/' : ''));
  for (const name of nulFields(deleted.stdout)) names.delete(name);
  const paths = Array.from(names, (name) => folder + toText(name));
  let files = paths.filter((path) => !path.endsWith('/'));
  for (const nested of depth < MAX_NESTING ? paths.filter((path) => path.endsWith('/')) : [])
    files = files.concat(await listFiles(handle, nested, depth + 1));
  return files;
}

interface Listing {
  paths: Promise<string[]>;
  snapshot?: Snapshot;
  expiry?: NodeJS.Timeout;
}

/** Finds files by name. */
export class FileIndex {
  readonly #listings = new WeakMap<Handle, Listing>();

  forget(handle: Handle): void {
    clearTimeout(this.#listings.get(handle)?.expiry);
    this.#listings.delete(handle);
  }

  async #listing(handle: Handle) {
    const listing = this.#listings.get(handle) ?? { paths: listFiles(handle) };
    this.#listings.set(handle, listing);
    const paths = await listing.paths.catch((error) => {
      this.forget(handle);
      throw error;
    });
    clearTimeout(listing.expiry);
    listing.expiry = setTimeout(
      () => this.#listings.get(handle) === listing && this.forget(handle),
      KEPT_MS,
    ).unref();
    return { listing, paths };
  }

  /** The best fuzzy matches. An empty query gives the files nearest the root. */
  async find(handle: Handle, query: string): Promise<string[]> {
    const [{ listing, paths }, fuzzysort] = await Promise.all([this.#listing(handle), import('fuzzysort')]);
    if (!query.trim()) {
      const levels = Object.groupBy(paths, (path) => path.split('/').length);
      return Object.values(levels)
        .flatMap((level = []) => level.slice(0, MAX_FOUND).sort())
        .slice(0, MAX_FOUND);
    }
    listing.snapshot ??= fuzzysort.snapshot(paths);
    // A match in the file's own name beats one that is scattered over its folders.
    const rank = ({ target, score }: { target: string; score: number }) =>
      score + (fuzzysort.single(query, target.slice(target.lastIndexOf('/') + 1))?.score ?? 0);
    return fuzzysort
      .go(query, listing.snapshot, { limit: 4 * MAX_FOUND, threshold: 0 })
      .map((found) => ({ path: found.target, rank: rank(found) }))
      .sort((a, b) => b.rank - a.rank)
      .slice(0, MAX_FOUND)
      .map(({ path }) => path);
  }

  /** The paths that hold every word of the query, in any letter case. */
  async filter(handle: Handle, query: string) {
    const words = query.toLowerCase().split(/\s+/);
    const paths = (await this.#listing(handle)).paths.filter((path) => {
      const lower = path.toLowerCase();
      return words.every((word) => lower.includes(word));
    });
    return { paths: paths.slice(0, MAX_FILTERED), total: paths.length };
  }
}
