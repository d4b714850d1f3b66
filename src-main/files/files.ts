import { z } from 'zod';
import type { Handle } from '../sandbox/handle.ts';
import { MAX_FILE_BYTES, tooLargeToSave } from './limits.ts';

const entries = z.array(
  z.object({ name: z.string().regex(/^(?!\.\.?$)[^/\0]+$/), folder: z.boolean(), link: z.boolean() }),
);
const realPath = z
  .string()
  .max(4096)
  .refine((path) => path.split('/').every((name) => /^(?!\.\.?$)[^\0]+$/.test(name)));
const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Folders first, then by name. */
export async function listFolder(handle: Handle, path: string) {
  const { result } = await handle.call('files.list', { path }, entries);
  return result
    .filter(({ name }) => name !== '.git')
    .sort((a, b) => Number(b.folder) - Number(a.folder) || byName(a.name, b.name));
}

export async function readWorkspaceFile(
  handle: Handle,
  path: string,
  maxBytes = MAX_FILE_BYTES,
): Promise<Buffer> {
  return (await handle.call('files.read', { path, maxBytes }, z.null(), { maxBytes })).data;
}

/** Saves atomically. `ifMatch` is the SHA-256 that the file must still have, or `null` if it must be new. Gives the path that links led to. */
export async function writeWorkspaceFile(
  handle: Handle,
  path: string,
  bytes: Uint8Array,
  ifMatch?: string | null,
) {
  if (bytes.length > MAX_FILE_BYTES) throw tooLargeToSave();
  const { result } = await handle.call('files.write', { path, ifMatch }, realPath, { body: bytes });
  return { path: result, bytes };
}

export async function makeFolder(handle: Handle, path: string): Promise<void> {
  await handle.call('files.makeFolder', { path }, z.null());
}

/** Never overwrites. */
export async function moveEntry(handle: Handle, from: string, to: string): Promise<void> {
  await handle.call('files.move', { from, to }, z.null());
}

export async function removeEntry(handle: Handle, path: string, prune = false): Promise<void> {
  await handle.call('files.remove', { path, prune }, z.null());
}

/** For each path, something that changes when its content does. '' if it is missing. */
export async function stampsOf(handle: Handle, paths: string[]): Promise<string[]> {
  return (await handle.call('files.stamps', { paths }, z.array(z.string().max(64)).length(paths.length)))
    .result;
}

/** A file, a folder without its contents, or a link with its target as `bytes`. */
export interface Entry {
  link: boolean;
  folder?: boolean;
  mode: number;
  bytes: Buffer;
}

export async function readEntry(
  handle: Handle,
  path: string,
  maxBytes = MAX_FILE_BYTES,
): Promise<Entry | null> {
  const shape = z.object({ link: z.boolean(), mode: z.int() }).nullable();
  const { result, data } = await handle.call('files.readEntry', { path, maxBytes }, shape, { maxBytes });
  return result && { ...result, bytes: data };
}

export async function placeEntry(handle: Handle, path: string, { bytes, ...entry }: Entry): Promise<void> {
  await handle.call('files.placeEntry', { path, ...entry }, z.null(), { body: bytes });
}
