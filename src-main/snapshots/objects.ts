import { subtle } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { open, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { randomId, sha256 } from '../common/hash.ts';
import { shouldYield, yieldToEventLoop } from '../common/pace.ts';
import { type Entry, encodeTree, PIECE_BYTES } from '../protocol/snapshotTree.ts';

/** Up to this size, trips through the thread pool cost more than the write. */
const SMALL_BYTES = 256 * 1024;

/** Systems write their caches out within half of this. */
const UNWRITTEN_MS = 60_000;
const FLUSHED_AT_ONCE = 32;

/** A large object is hashed in the thread pool. */
async function hashOf(bytes: Uint8Array | string): Promise<string> {
  if (typeof bytes === 'string' || bytes.length <= SMALL_BYTES) return sha256(bytes);
  return Buffer.from(await subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>)).toString('hex');
}

export const damagedRecord = () =>
  new BerthError('not-found', "Part of Berth's record of these files is missing or damaged.");

type Kind = 'blobs' | 'trees';

/** File contents and folder listings by their SHA-256. A tree is stored only after all that it names. */
export class Objects {
  /** Files that may be in memory only, with their times, oldest first. */
  readonly #recent = new Map<string, number>();

  constructor(private readonly folder: string) {}

  #file(kind: Kind, hash: string): string {
    return path.join(this.folder, kind, hash.slice(0, 2), hash.slice(2));
  }

  has(kind: Kind, hash: string): boolean {
    return existsSync(this.#file(kind, hash));
  }

  async #put(kind: Kind, bytes: Uint8Array | string): Promise<string> {
    if (shouldYield()) await yieldToEventLoop();
    const hash = await hashOf(bytes);
    if (this.has(kind, hash)) return hash;
    const file = this.#file(kind, hash);
    const temporary = `${file}.${randomId()}`;
    if (!existsSync(path.dirname(file))) mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    try {
      if (bytes.length > SMALL_BYTES) await writeFile(temporary, bytes, { mode: 0o600 });
      else writeFileSync(temporary, bytes, { mode: 0o600 });
      renameSync(temporary, file);
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    }
    this.#recent.set(file, performance.now());
    return hash;
  }

  /** Forgets the files that the system has written out by itself. */
  age(): void {
    for (const [file, time] of this.#recent) {
      if (performance.now() - time < UNWRITTEN_MS) return;
      this.#recent.delete(file);
    }
  }

  async flush(): Promise<void> {
    this.age();
    const files = [...this.#recent.keys()];
    const flushOne = async (file: string) => {
      await using opened = await open(file, 'r+').catch(nullIfMissing);
      await opened?.sync();
      this.#recent.delete(file);
    };
    while (files.length > 0) await Promise.all(files.splice(0, FLUSHED_AT_ONCE).map(flushOne));
  }

  async #get(kind: Kind, hash: string): Promise<Buffer> {
    const bytes = await readFile(this.#file(kind, hash)).catch(nullIfMissing);
    if (bytes && (await hashOf(bytes)) === hash) return bytes;
    // A power cut can leave an object short. Without it, the next snapshot that needs it stores it anew.
    await rm(this.#file(kind, hash), { force: true });
    throw damagedRecord();
  }

  putBlob = (bytes: Uint8Array) => this.#put('blobs', bytes);
  putTree = (entries: Entry[]) => this.#put('trees', encodeTree(entries));
  blob = (hash: string) => this.#get('blobs', hash);
  tree = async (hash: string): Promise<Entry[]> => JSON.parse((await this.#get('trees', hash)).toString());

  /** A blob that is missing or empty is read too, which shows whether it is damaged. */
  async blobSize(hash: string): Promise<number> {
    return (
      statSync(this.#file('blobs', hash), { throwIfNoEntry: false })?.size || (await this.blob(hash)).length
    );
  }

  /** Removes every object that none of these trees leads to. Nothing else may use the store meanwhile. */
  async keepOnly(roots: string[]): Promise<void> {
    const live = { trees: new Set(roots), blobs: new Set<string>() };
    for (const hash of live.trees) {
      for (const { kind, ref } of this.has('trees', hash) ? await this.tree(hash) : []) {
        if (kind === 'folder' || kind === 'pieces') live.trees.add(ref);
        if (kind === 'file') live.blobs.add(ref);
      }
    }
    // Dead trees are listed first and go before any blob, so a crash leaves no tree with holes in use.
    const trash = path.join(this.folder, 'trash');
    const dead = async (kind: Kind) => {
      const names = await readdir(path.join(this.folder, kind), { recursive: true }).catch(nullIfMissing);
      return (names ?? [])
        .map((name) => name.replace(path.sep, ''))
        .filter((hash) => hash.length > 2 && !live[kind].has(hash));
    };
    await writeFile(trash, JSON.stringify(await dead('trees'))).catch(nullIfMissing);
    await this.finishSweep();
    for (const hash of await dead('blobs')) await rm(this.#file('blobs', hash), { force: true });
  }

  /** Removes the trees that a sweep had listed. */
  async finishSweep(): Promise<void> {
    const trash = path.join(this.folder, 'trash');
    const listed = await readFile(trash, 'utf8').catch(nullIfMissing);
    for (const hash of listed?.match(/[\w.]+/g) ?? []) await rm(this.#file('trees', hash), { force: true });
    await rm(trash, { force: true });
  }
}

/** The hashes of a file's parts, in order. */
export const blobsOf = async (objects: Objects, { kind, ref }: Entry): Promise<string[]> =>
  kind === 'pieces' ? (await objects.tree(ref)).map((piece) => piece.ref) : [ref];

/** A file's contents, in parts that each fit a frame. */
export async function* contentsOf(objects: Objects, entry: Entry): AsyncGenerator<Buffer> {
  for (const hash of await blobsOf(objects, entry)) {
    const bytes = await objects.blob(hash);
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
  }
}
