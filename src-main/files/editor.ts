import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { MAX_TEXT_BYTES } from '../model/fileLimits.ts';
import type { Handle } from '../sandbox/handle.ts';
import { readWorkspaceFile, writeWorkspaceFile } from '../sandbox/workspaceFiles.ts';
import { convertEncoding, decodeText, describeForm, encodeEdit } from './text.ts';

export type Opened =
  | { kind: 'text'; hash: string; text: string; encoding: string; bom: boolean; endings: string }
  | { kind: 'binary'; hash: string; size: number }
  | { kind: 'too-large'; limit: number }
  | { kind: 'missing' };

/** A file as the editor shows it, or `null` if it still has the hash `known`. */
export async function openText(
  handle: Handle,
  path: string,
  encoding?: string,
  known?: string,
): Promise<Opened | null> {
  let bytes: Buffer;
  try {
    bytes = await readWorkspaceFile(handle, path, MAX_TEXT_BYTES);
  } catch (error) {
    const { code } = problemOf(error);
    if (code === 'not-found') return { kind: 'missing' };
    if (code === 'too-large') return { kind: 'too-large', limit: MAX_TEXT_BYTES };
    throw error;
  }
  const hash = sha256(bytes);
  if (hash === known) return null;
  const decoded = decodeText(bytes, encoding);
  if (!decoded) return { kind: 'binary', hash, size: bytes.length };
  return { kind: 'text', hash, ...decoded, ...describeForm(bytes, decoded.encoding) };
}

export interface Save {
  path: string;
  text: string;
  /** Of the bytes that the text was made from. `null` for a file that must be new. */
  hash: string | null;
  encoding: string;
  convertTo?: string;
}

export async function saveText(handle: Handle, { path, text, hash, encoding, convertTo }: Save) {
  const stale = () =>
    new BerthError('stale', `"${path}" has changed since it was loaded, so it was not saved.`);
  const original =
    hash === null
      ? Buffer.alloc(0)
      : await readWorkspaceFile(handle, path).catch((error) => {
          throw problemOf(error).code === 'not-found' ? stale() : error;
        });
  if (hash !== null && sha256(original) !== hash) throw stale();
  // A new file in UTF-16 needs the BOM that converting gives it.
  const target = convertTo ?? (hash === null ? encoding : undefined);
  const bytes = target
    ? convertEncoding(original, encoding, target, text)
    : encodeEdit(original, text, encoding);
  const file = {
    hash: sha256(bytes),
    encoding: target ?? encoding,
    ...describeForm(bytes, target ?? encoding),
  };
  return { ...(await writeWorkspaceFile(handle, path, bytes, hash)), file };
}
