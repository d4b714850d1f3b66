import { existsSync } from 'node:fs';
import path from 'node:path';
import { nulList } from '../common/fileNames.ts';
import { LFS } from '../repository/filters.ts';
import { readSetting } from '../repository/repository.ts';
import { pathIn } from '../repository/workingTree.ts';
import type { Version } from './changes.ts';
import { indexWith, readObjects, sizesOf } from './objects.ts';
import type { Quarantine } from './quarantine.ts';

/** By Git LFS's specification. */
const MAX_POINTER_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\n/;

export interface Filtered {
  path: string;
  version: Version;
  filter: string;
}

/** Checks files out into a new folder, through the smudge filters, and gives that folder. */
export async function checkOutAside(store: Quarantine, files: [string, Version][], variables = {}) {
  const folder = await store.newFolder();
  // git would obey a .gitattributes that is in the index before the user's own, so those go by themselves.
  const groups = Map.groupBy(files, ([name]) => path.posix.basename(name) === '.gitattributes');
  for (const group of groups.values()) {
    const index = await indexWith(store, new Map(group));
    const names = nulList(group.map(([name]) => name));
    await store.bytes(['checkout-index', `--prefix=${folder}/`, '-z', '--stdin'], names, {
      ...variables,
      ...index,
    });
  }
  return folder;
}

/** Read from the repository's own store: git-lfs would copy each file, and go online for one that it lacks. */
async function findLfsContents(store: Quarantine, ids: string[]): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const small = [...(await sizesOf(store, ids))].filter(([, size]) => size <= MAX_POINTER_BYTES);
  if (small.length === 0) return found;
  const storage = path.resolve(store.commonFolder, (await readSetting(store.root, 'lfs.storage')) || 'lfs');
  for await (const [id, bytes] of readObjects(store, [...new Map(small).keys()])) {
    const hash = POINTER.exec(bytes.toString('latin1'))?.[1];
    const file = hash && path.join(storage, 'objects', hash.slice(0, 2), hash.slice(2, 4), hash);
    if (file && existsSync(file)) found.set(id, file);
  }
  return found;
}

/**
 * For each path, a file on the host with the content that the user's git would check out. It must only be read.
 * A file of Git LFS that was never downloaded is left out.
 */
export async function smudge(store: Quarantine, files: Filtered[], variables = {}) {
  const contents = new Map<string, string | Buffer>();
  const { large = [], others = [] } = Object.groupBy(files, ({ filter }) =>
    filter === LFS ? 'large' : 'others',
  );
  const stored = await findLfsContents(
    store,
    large.map(({ version }) => `${version.id}`),
  );
  for (const { path: name, version } of large) {
    const file = stored.get(`${version.id}`);
    if (file) contents.set(name, file);
  }
  const entries = others.map(({ path: name, version }): [string, Version] => [name, version]);
  const folder = await checkOutAside(store, entries, variables);
  for (const [name] of entries) contents.set(name, pathIn(folder, name));
  return contents;
}
