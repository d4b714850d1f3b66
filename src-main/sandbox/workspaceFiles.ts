import type { FileEntry } from '../model/fileEntry.ts';
import { MAX_FILE_BYTES, tooLargeToSave } from '../model/fileLimits.ts';
import type { Handle } from './handle.ts';

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Folders first, then by name. */
export async function listFolder(handle: Handle, path: string) {
  const { result } = await handle.call('files.list', { path });
  return result
    .filter(({ name }) => name !== '.git')
    .sort((a, b) => Number(b.folder) - Number(a.folder) || byName(a.name, b.name));
}

export async function readWorkspaceFile(
  handle: Handle,
  path: string,
  maxBytes = MAX_FILE_BYTES,
): Promise<Buffer> {
  return (await handle.call('files.read', { path, maxBytes }, { maxBytes })).data;
}

/** Saves atomically. `ifMatch` is the SHA-256 that the file must still have, or `null` if it must be new. Gives the path that links led to. */
export async function writeWorkspaceFile(
  handle: Handle,
  path: string,
  bytes: Uint8Array,
  ifMatch?: string | null,
) {
  if (bytes.length > MAX_FILE_BYTES) throw tooLargeToSave();
  const { result } = await handle.call('files.write', { path, ifMatch }, { body: bytes });
  return { path: result, bytes };
}

export async function makeFolder(handle: Handle, path: string): Promise<void> {
  await handle.call('files.makeFolder', { path });
}

/** Never overwrites. */
export async function moveEntry(handle: Handle, from: string, to: string): Promise<void> {
  await handle.call('files.move', { from, to });
}

export async function removeEntry(handle: Handle, path: string, prune = false): Promise<void> {
  await handle.call('files.remove', { path, prune });
}

/** For each path, something that changes when its content does. '' if it is missing. */
export async function stampsOf(handle: Handle, paths: string[]): Promise<string[]> {
  return (await handle.call('files.stamps', { paths })).result;
}

/** Files and links, of `maxBytes` in all. One that is missing is `null`. */
export async function readEntries(
  handle: Handle,
  paths: string[],
  maxBytes = MAX_FILE_BYTES,
): Promise<(FileEntry | null)[]> {
  const { result, data } = await handle.call('files.readEntries', { paths, maxBytes }, { maxBytes });
  let offset = 0;
  return result.map(
    (each) =>
      each && { link: each.link, mode: each.mode, bytes: data.subarray(offset, (offset += each.length)) },
  );
}

export const readEntry = async (handle: Handle, path: string, maxBytes?: number): Promise<FileEntry | null> =>
  (await readEntries(handle, [path], maxBytes))[0] ?? null;

export async function placeEntries(handle: Handle, all: [path: string, entry: FileEntry][]): Promise<void> {
  const entries = all.map(([path, { bytes, ...entry }]) => ({ path, ...entry, length: bytes.length }));
  const body = Buffer.concat(all.map(([, { bytes }]) => bytes));
  await handle.call('files.placeEntries', { entries }, { body });
}

export const placeEntry = (handle: Handle, path: string, entry: FileEntry) =>
  placeEntries(handle, [[path, entry]]);
