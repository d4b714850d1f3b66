import { z } from 'zod';
import type { Handle } from '../sandbox/handle.ts';
import { MAX_FILE_BYTES, tooLargeToSave } from './limits.ts';

const entries = z.array(
  z.object({ name: z.string().regex(/^(?!\.\.?$)[^/\0]+$/), folder: z.boolean(), link: z.boolean() }),
);
const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Folders first, then by name. */
export async function listFolder(handle: Handle, path: string) {
  const { result } = await handle.call('files.list', { path }, entries);
  return result
    .filter(({ name }) => name !== '.git')
    .sort((a, b) => Number(b.folder) - Number(a.folder) || byName(a.name, b.name));
}

export async function readWorkspaceFile(handle: Handle, path: string): Promise<Buffer> {
  const maxBytes = MAX_FILE_BYTES;
  return (await handle.call('files.read', { path, maxBytes }, z.null(), { maxBytes })).data;
}

/** Saves atomically. `ifMatch` is the SHA-256 that the file must still have, or `null` if it must be new. */
export async function writeWorkspaceFile(
  handle: Handle,
  path: string,
  bytes: Uint8Array,
  ifMatch?: string | null,
) {
  if (bytes.length > MAX_FILE_BYTES) throw tooLargeToSave();
  await handle.call('files.write', { path, ifMatch }, z.null(), { body: bytes });
}
