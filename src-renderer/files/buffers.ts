import { create } from 'zustand';
import type { Problem } from '../../src-main/common/errors.ts';
import type { Opened } from '../../src-main/files/editor.ts';
import type { Unsaved } from '../../src-main/store/unsaved.ts';
import { api, problemOf } from '../api/client.ts';
import { keepUnsaved, recoverUnsaved, switchUnsaved } from './unsaved.ts';

type TextFile = Extract<Opened, { kind: 'text' }>;

/** An open file. It belongs to no component, so it stays while another session is shown or the sandbox is down. */
export interface Buffer {
  id: string;
  path: string;
  /** What `text` was made from. */
  file: Opened;
  text: string;
  /** What is on disk instead, while there are unsaved edits. */
  conflict: Opened | null;
  /** The user's choice, which overrides detection. */
  encoding?: string;
  /** Why the last save failed. */
  problem?: Problem;
}

export const useBuffers = create<Record<string, Buffer | undefined>>(() => ({}));

export const bufferKey = (id: string, path: string): string => `${id}/${path}`;
export const bufferOf = (id: string, path: string) => useBuffers.getState()[bufferKey(id, path)];
export const buffersOf = (id: string): Buffer[] =>
  Object.values(useBuffers.getState()).flatMap((buffer) => (buffer?.id === id ? buffer : []));

export const textOf = (file: Opened): string => (file.kind === 'text' ? file.text : '');
const hashOf = (file: Opened) => ('hash' in file && file.hash) || null;

export const isDirty = (buffer: Buffer | undefined): boolean =>
  buffer !== undefined && (buffer.conflict !== null || buffer.text !== textOf(buffer.file));

function put(buffer: Buffer): void {
  const { id, path, file, text } = buffer;
  useBuffers.setState({ [bufferKey(id, path)]: buffer });
  if (isDirty(buffer) && file.kind === 'text')
    keepUnsaved(id, path, { text, hash: hashOf(file), encoding: file.encoding });
  else if (!isDirty(buffer)) keepUnsaved(id, path, null);
}

function change(id: string, path: string, next: (buffer: Buffer) => Partial<Buffer>): void {
  const buffer = bufferOf(id, path);
  if (buffer) put({ ...buffer, ...next(buffer) });
}

const turns = new Map<string, Promise<unknown>>();

/** A read that overlapped a save could take the save for somebody else's change. */
function inTurn<T>(id: string, path: string, work: () => Promise<T>): Promise<T> {
  const result = (turns.get(bufferKey(id, path)) ?? Promise.resolve()).then(work);
  turns.set(
    bufferKey(id, path),
    result.catch(() => {}),
  );
  return result;
}

const following = (file: Opened) => ({ file, text: textOf(file), conflict: null, problem: undefined });

/** A file as it is on disk, with unsaved text on top. */
async function read(id: string, path: string, unsaved: Unsaved | null): Promise<Buffer> {
  const disk = (await api.files.open.query({ id, path }).catch((error) => {
    // Unsaved text is shown even where its file can no longer be read.
    if (!unsaved || problemOf(error).code !== 'invalid') throw error;
  })) ?? { kind: 'missing' };
  const fresh = { id, path, ...following(disk) };
  if (!unsaved) return fresh;
  const { text, hash, encoding } = unsaved;
  if (hash !== null && hash === hashOf(disk)) {
    const file =
      (disk.kind === 'text' && disk.encoding === encoding
        ? null
        : await api.files.open.query({ id, path, encoding })) ?? disk;
    return { ...fresh, file, text };
  }
  if (disk.kind === 'text' && disk.text === text) return fresh;
  return {
    ...fresh,
    text,
    conflict: disk,
    file: { kind: 'text', hash: hash ?? '', text: '', encoding, bom: false, endings: 'LF' },
  };
}

async function load(id: string, path: string): Promise<void> {
  put(await read(id, path, await recoverUnsaved(id, path)));
}

/** Shows another window's unsaved text of a file. This window's own stays stored, to be switched back to. */
export function switchBuffer(id: string, path: string, version: string): Promise<void> {
  return inTurn(id, path, async () => {
    const unsaved = await api.files.unsaved.query({ id, path, version });
    if (!unsaved) return;
    const buffer = await read(id, path, unsaved);
    switchUnsaved(id, path, version, unsaved);
    put(buffer);
  });
}

async function follow({ id, path, file, conflict, encoding }: Buffer): Promise<void> {
  const disk = await api.files.open.query({
    id,
    path,
    encoding,
    known: hashOf(conflict ?? file) ?? undefined,
  });
  if (!disk) return;
  change(id, path, (now) => {
    if (!isDirty(now) || (disk.kind === 'text' && disk.text === now.text)) return following(disk);
    return disk.kind === 'text' && disk.hash === hashOf(now.file)
      ? { file: disk, conflict: null }
      : { conflict: disk };
  });
}

const waiting = new Map<string, Promise<void>>();

/** Opens a file, or catches up with the disk: a clean buffer follows it, and a dirty one gets a conflict. */
export function syncBuffer(id: string, path: string): Promise<void> {
  const key = bufferKey(id, path);
  const sync =
    waiting.get(key) ??
    inTurn(id, path, () => {
      waiting.delete(key);
      const buffer = bufferOf(id, path);
      return buffer ? follow(buffer) : load(id, path);
    });
  waiting.set(key, sync);
  return sync;
}

export const editBuffer = (id: string, path: string, text: string): void =>
  change(id, path, () => ({ text, problem: undefined }));

/** Goes back to the saved text. It never touches the disk. */
export const revertBuffer = (id: string, path: string): void =>
  change(id, path, ({ file, conflict }) => following(conflict ?? file));

interface SaveOptions {
  /** The version on disk that the user has seen and chosen to replace. */
  over?: Opened;
  convertTo?: string;
}

/** A failure becomes the buffer's conflict or problem. Gives whether it saved. */
export function saveBuffer(
  id: string,
  path: string,
  { over, convertTo }: SaveOptions = {},
): Promise<boolean> {
  return inTurn(id, path, async () => {
    const buffer = bufferOf(id, path);
    if (buffer?.file.kind !== 'text') return false;
    const { text, file } = buffer;
    const { encoding } = over?.kind === 'text' ? over : file;
    try {
      const saved = await api.files.save.mutate({
        id,
        path,
        text,
        hash: hashOf(over ?? file),
        encoding,
        convertTo,
      });
      const now: TextFile = { kind: 'text', text, ...saved };
      change(id, path, () => ({
        file: now,
        conflict: null,
        problem: undefined,
        encoding: convertTo ? undefined : buffer.encoding,
      }));
      return true;
    } catch (error) {
      if (problemOf(error).code === 'stale') await follow(buffer);
      const explained = problemOf(error).code === 'stale' && !buffer.conflict && bufferOf(id, path)?.conflict;
      if (!explained) change(id, path, () => ({ problem: problemOf(error) }));
      return false;
    }
  });
}

/** Reads the same bytes as another encoding. */
export function reopenBuffer(id: string, path: string, encoding: string): Promise<void> {
  return inTurn(id, path, async () => {
    const disk = await api.files.open.query({ id, path, encoding });
    if (disk) change(id, path, (now) => (isDirty(now) ? {} : { ...following(disk), encoding }));
  });
}

/** Drops a buffer, unsaved text and all. */
export function closeBuffer(id: string, path: string): void {
  if (isDirty(bufferOf(id, path))) keepUnsaved(id, path, null);
  useBuffers.setState({ [bufferKey(id, path)]: undefined });
}

/** Renames on disk, and takes the open files along before any of them can notice that it is gone. */
export async function moveBuffers(
  id: string,
  paths: string[],
  renamed: (path: string) => string,
  move: () => Promise<void>,
): Promise<void> {
  const moved = move().then(() => {
    for (const path of paths) {
      const buffer = bufferOf(id, path);
      if (buffer && !isDirty(bufferOf(id, renamed(path)))) {
        put({ ...buffer, path: renamed(path) });
        closeBuffer(id, path);
      }
    }
  });
  await Promise.all([moved, ...paths.map((path) => inTurn(id, path, () => moved))]);
}
