import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { isRegular, type Version } from './changes.ts';
import { readBlob, readSmallBlob, writeBlob } from './objects.ts';
import type { Quarantine } from './quarantine.ts';

/** A larger file is only compared as a whole. */
const MAX_TEXT_BYTES = 32 * 1024 * 1024;

export const same = (a: Version | null | undefined, b: Version | null | undefined): boolean =>
  a !== undefined && b !== undefined && a?.id === b?.id && a?.mode === b?.mode;

/** Merges as git would. `undefined` is a conflict. */
export async function merge(
  store: Quarantine,
  mine: Version | null,
  ancestor: Version | null,
  theirs: Version | null,
): Promise<Version | null | undefined> {
  if (same(mine, ancestor) || same(mine, theirs)) return theirs;
  if (same(theirs, ancestor)) return mine;
  if (!mine || !ancestor || !theirs || ![mine, ancestor, theirs].every(({ mode }) => isRegular(mode)))
    return undefined;
  const mode = theirs.mode === ancestor.mode ? mine.mode : theirs.mode;
  if (mine.id === ancestor.id || mine.id === theirs.id) return { mode, id: theirs.id };
  if (theirs.id === ancestor.id) return { mode, id: mine.id };
  const folder = await store.newFolder();
  const files = await Promise.all(
    [mine, ancestor, theirs].map(async (version, index) => {
      const file = path.join(folder, String(index));
      await writeFile(file, await readBlob(store, version));
      return file;
    }),
  );
  const { code, stdout } = await store.try(['merge-file', '--stdout', ...files]);
  return code === 0 ? { mode, id: await writeBlob(store, stdout) } : undefined;
}

/** The lines of a text file, in latin1. No file is an empty one, and anything else gives `null`. */
export async function readLines(store: Quarantine, version: Version | null): Promise<string[] | null> {
  if (!version) return [''];
  if (!isRegular(version.mode)) return null;
  const bytes = await readSmallBlob(store, version, MAX_TEXT_BYTES);
  return !bytes || bytes.includes(0) ? null : bytes.toString('latin1').split('\n');
}

/** Gives the id of a text that was made from another, and is mostly the same as that. */
export async function writeLines(store: Quarantine, lines: string[], from: Version): Promise<string | null> {
  const bytes = Buffer.from(lines.join('\n'), 'latin1');
  return bytes.equals(await readBlob(store, from)) ? from.id : writeBlob(store, bytes);
}
