import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { nameToBytes, nulFields, nulList, toText } from '../common/fileNames.ts';
import { isRegular, parseRawDiff, type Version } from './changes.ts';
import type { Quarantine } from './quarantine.ts';

/** Versions by path. `null` is no file. */
export type Files = Map<string, Version | null>;

/** How much of many small blobs is held in memory at once. */
const BATCH_BYTES = 32 * 1024 * 1024;

export const lines = (rows: Iterable<string>): string => Array.from(rows, (row) => `${row}\n`).join('');

/** A path as git reads it from a line of input, whatever bytes it has. */
export const quotePath = (name: string): string =>
  `"${nameToBytes(name)
    .toString('latin1')
    .replace(/[^ !#-[\]-~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;

/** Reads `git ls-tree -z` and `git ls-files --stage -z`. */
export function parseEntries(output: Buffer): Map<string, Version> {
  return new Map(
    nulFields(output).map((row) => {
      const [, mode = '', id = '', name = ''] = /^(\d+) (?:[a-z]+ )?(\w+)[^\t]*\t(.*)$/s.exec(row) ?? [];
      return [toText(name), { mode, id }];
    }),
  );
}

const listed = new WeakMap<Quarantine, Map<string, Promise<Map<string, Version>>>>();

/** Every file of a commit or tree, which must be given by its id. */
export function filesOf(store: Quarantine, id: string): Promise<Map<string, Version>> {
  const known = listed.get(store) ?? new Map<string, Promise<Map<string, Version>>>();
  const files = known.get(id) ?? store.bytes(['ls-tree', '-r', '-z', id]).then(parseEntries);
  listed.set(store, known.set(id, files));
  return files;
}

/** By path. A rename is a deletion and an addition. */
export async function changesBetween(store: Quarantine, from: string, to: string) {
  const options = ['-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];
  const raw = await store.bytes(['diff-tree', ...options, from, to]);
  return new Map((await parseRawDiff(raw)).map((change) => [change.path, change]));
}

/** The sizes of those objects that are there. */
export async function sizesOf(store: Quarantine, ids: Iterable<string>): Promise<Map<string, number>> {
  const input = lines(new Set(ids));
  const rows = input && (await store.text(['cat-file', '--batch-check=%(objectname) %(objectsize)'], input));
  return new Map(Array.from(rows.matchAll(/^(\w+) (\d+)$/gm), ([, id = '', size]) => [id, Number(size)]));
}

/** Yields each object once, with few processes and little memory. */
export async function* readObjects(store: Quarantine, ids: string[]): AsyncGenerator<[string, Buffer]> {
  const sizes = await sizesOf(store, ids);
  const absent = ids.find((id) => !sizes.has(id));
  if (absent) throw new BerthError('project', `git cannot find the object ${absent} in ${store.root}.`);
  const waiting = [...sizes].reverse();
  while (waiting.length > 0) {
    const batch: [string, number][] = [];
    for (let total = 0, next = waiting.pop(); next; next = total < BATCH_BYTES ? waiting.pop() : undefined) {
      batch.push(next);
      total += next[1];
    }
    const output = await store.bytes(['cat-file', '--batch=.'], lines(batch.map(([id]) => id)));
    let offset = 0;
    for (const [id, size] of batch) {
      // Each is a line with the dot, the content, and a newline.
      yield [id, output.subarray(offset + 2, offset + 2 + size)];
      offset += size + 3;
    }
  }
}

/** A larger blob is not kept in memory, and no more than this in all. */
const MAX_PRELOADED = { each: 1024 * 1024, total: 128 * 1024 * 1024 };

const preloaded = new WeakMap<Quarantine, Map<string, Buffer>>();

/** Reads many small blobs with one process, for `readBlob` to give. */
export async function preload(store: Quarantine, versions: (Version | null | undefined)[]): Promise<void> {
  const blobs = new Map<string, Buffer>();
  let total = 0;
  const sizes = await sizesOf(
    store,
    versions.flatMap((each) => (each?.id && isRegular(each.mode) ? [each.id] : [])),
  );
  const small = [...sizes].filter(
    ([, size]) => size <= MAX_PRELOADED.each && (total += size) <= MAX_PRELOADED.total,
  );
  for await (const [id, bytes] of readObjects(store, [...new Map(small).keys()])) blobs.set(id, bytes);
  if (blobs.size > 0) preloaded.set(store, blobs);
}

/** `null` if it is larger than `maxBytes`. */
export async function readSmallBlob(
  store: Quarantine,
  version: Version,
  maxBytes: number,
): Promise<Buffer | null> {
  const id = `${version.id}`;
  const size = preloaded.get(store)?.get(id)?.length ?? (await sizesOf(store, [id])).get(id) ?? 0;
  return size > maxBytes ? null : readBlob(store, version);
}

export const readBlob = async (store: Quarantine, { id }: Version): Promise<Buffer> =>
  preloaded.get(store)?.get(`${id}`) ?? store.bytes(['cat-file', 'blob', `${id}`]);

export const writeBlob = (store: Quarantine, bytes: Buffer): Promise<string> =>
  store.text(['hash-object', '-w', '--no-filters', '--stdin'], bytes);

/** Those of the text blobs that have a line for each of the patterns. */
export async function blobsMatching(store: Quarantine, ids: string[], patterns: string[]) {
  if (ids.length === 0) return new Set<string>();
  const tree = await store.text(['mktree'], lines([...new Set(ids)].map((id) => `100644 blob ${id}\t${id}`)));
  const { stdout } = await store.try([...grepFor(patterns), tree]);
  return new Set(nulFields(stdout).map((name) => name.slice(tree.length + 1)));
}

/** Lists the text files that have a line for each of the patterns. */
export const grepFor = (patterns: string[]): string[] => [
  ...['grep', '-I', '-l', '-z', '-E', '--all-match', '--no-color', '--no-textconv'],
  ...patterns.flatMap((pattern) => ['-e', pattern]),
];

/** Gives the variables that select a new scratch index, which has these files on top of a commit's, if one is named. */
export async function indexWith(store: Quarantine, files: Files, commit?: string) {
  const index = { GIT_INDEX_FILE: path.join(await store.newFolder(), 'index') };
  if (commit) await store.bytes(['read-tree', commit], '', index);
  const entries = [...files];
  const gone = entries.filter(([, version]) => !version).map(([name]) => name);
  const rows = entries.flatMap(([name, version]) =>
    version ? `${version.mode} ${version.id}\t${name}` : [],
  );
  if (gone.length > 0)
    await store.bytes(['update-index', '--force-remove', '-z', '--stdin'], nulList(gone), index);
  await store.bytes(['update-index', '-z', '--replace', '--index-info'], nulList(rows), index);
  return index;
}

/** The tree of a commit with these files changed. */
export const treeWith = async (store: Quarantine, commit: string, files: Files): Promise<string> =>
  store.text(['write-tree'], '', await indexWith(store, files, commit));
