import { createStore } from 'zustand';
import type { Problem } from '../../src-main/common/errors.ts';
import type { Opened } from '../../src-main/files/editor.ts';
import type { Unsaved } from '../../src-main/store/unsaved.ts';
import type { ApiClient } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import type { UnsavedTexts } from './unsaved.ts';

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

export const bufferKey = (id: string, path: string): string => `${id}/${path}`;
export const textOf = (file: Opened): string => (file.kind === 'text' ? file.text : '');
const hashOf = (file: Opened) => ('hash' in file && file.hash) || null;

export const isDirty = (buffer: Buffer | undefined): boolean =>
  buffer !== undefined && (buffer.conflict !== null || buffer.text !== textOf(buffer.file));

const cleanState = (file: Opened) => ({ file, text: textOf(file), conflict: null, problem: undefined });

interface SaveOptions {
  /** The version on disk that the user has seen and chosen to replace. */
  over?: Opened;
  convertTo?: string;
}

/** The open files of all sessions in one window. */
export class Buffers {
  readonly store = createStore<Record<string, Buffer | undefined>>(() => ({}));
  readonly #queues = new Map<string, Promise<unknown>>();
  readonly #waiting = new Map<string, Promise<void>>();

  constructor(
    private readonly files: ApiClient['files'],
    private readonly unsaved: UnsavedTexts,
  ) {}

  get(id: string, path: string) {
    return this.store.getState()[bufferKey(id, path)];
  }

  ofSession(id: string): Buffer[] {
    return Object.values(this.store.getState()).flatMap((buffer) => (buffer?.id === id ? buffer : []));
  }

  /** Opens a file, or catches up with the disk: a clean buffer follows it, and a dirty one gets a conflict. */
  sync(id: string, path: string): Promise<void> {
    const key = bufferKey(id, path);
    const sync =
      this.#waiting.get(key) ??
      this.#inOrder(id, path, () => {
        this.#waiting.delete(key);
        const buffer = this.get(id, path);
        return buffer ? this.#follow(buffer) : this.#load(id, path);
      });
    this.#waiting.set(key, sync);
    return sync;
  }

  edit(id: string, path: string, text: string): void {
    return this.#change(id, path, () => ({ text, problem: undefined }));
  }

  /** Goes back to the saved text. It never touches the disk. */
  revert(id: string, path: string): void {
    return this.#change(id, path, ({ file, conflict }) => cleanState(conflict ?? file));
  }

  /** A failure becomes the buffer's conflict or problem. Gives whether it saved. */
  save(id: string, path: string, { over, convertTo }: SaveOptions = {}): Promise<boolean> {
    return this.#inOrder(id, path, async () => {
      const buffer = this.get(id, path);
      if (buffer?.file.kind !== 'text') return false;
      const { text, file } = buffer;
      const { encoding } = over?.kind === 'text' ? over : file;
      try {
        const saved = await this.files.save.mutate({
          id,
          path,
          text,
          hash: hashOf(over ?? file),
          encoding,
          convertTo,
        });
        const now: TextFile = { kind: 'text', text, ...saved };
        this.#change(id, path, () => ({
          file: now,
          conflict: null,
          problem: undefined,
          encoding: convertTo ? undefined : buffer.encoding,
        }));
        return true;
      } catch (error) {
        if (problemOf(error).code === 'stale') await this.#follow(buffer);
        const explained =
          problemOf(error).code === 'stale' && !buffer.conflict && this.get(id, path)?.conflict;
        if (!explained) this.#change(id, path, () => ({ problem: problemOf(error) }));
        return false;
      }
    });
  }

  /** Shows another window's unsaved text of a file. This window's own stays stored, to be switched back to. */
  switchTo(id: string, path: string, version: string): Promise<void> {
    return this.#inOrder(id, path, async () => {
      const unsaved = await this.files.unsaved.query({ id, path, version });
      if (!unsaved) return;
      const buffer = await this.#read(id, path, unsaved);
      this.unsaved.switchTo(id, path, version, unsaved);
      this.#put(buffer);
    });
  }

  /** Reads the same bytes as another encoding. */
  reopen(id: string, path: string, encoding: string): Promise<void> {
    return this.#inOrder(id, path, async () => {
      const disk = await this.files.open.query({ id, path, encoding });
      if (disk) this.#change(id, path, (now) => (isDirty(now) ? {} : { ...cleanState(disk), encoding }));
    });
  }

  /** Drops a buffer, unsaved text and all. */
  close(id: string, path: string): void {
    if (isDirty(this.get(id, path))) this.unsaved.keep(id, path, null);
    this.store.setState({ [bufferKey(id, path)]: undefined });
  }

  /** Renames on disk, and takes the open files along before any of them can notice that it is gone. */
  async move(
    id: string,
    paths: string[],
    renamed: (path: string) => string,
    move: () => Promise<void>,
  ): Promise<void> {
    const moved = move().then(() => {
      for (const path of paths) {
        const buffer = this.get(id, path);
        if (buffer && !isDirty(this.get(id, renamed(path)))) {
          this.#put({ ...buffer, path: renamed(path) });
          this.close(id, path);
        }
      }
    });
    await Promise.all([moved, ...paths.map((path) => this.#inOrder(id, path, () => moved))]);
  }

  #put(buffer: Buffer): void {
    const { id, path, file, text } = buffer;
    this.store.setState({ [bufferKey(id, path)]: buffer });
    if (isDirty(buffer) && file.kind === 'text')
      this.unsaved.keep(id, path, { text, hash: hashOf(file), encoding: file.encoding });
    else if (!isDirty(buffer)) this.unsaved.keep(id, path, null);
  }

  #change(id: string, path: string, next: (buffer: Buffer) => Partial<Buffer>): void {
    const buffer = this.get(id, path);
    if (buffer) this.#put({ ...buffer, ...next(buffer) });
  }

  /** A read that overlapped a save could take the save for somebody else's change. */
  #inOrder<T>(id: string, path: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#queues.get(bufferKey(id, path)) ?? Promise.resolve()).then(work);
    this.#queues.set(
      bufferKey(id, path),
      result.catch(() => {}),
    );
    return result;
  }

  /** A file as it is on disk, with unsaved text on top. */
  async #read(id: string, path: string, unsaved: Unsaved | null): Promise<Buffer> {
    const disk = (await this.files.open.query({ id, path }).catch((error) => {
      // Unsaved text is shown even where its file can no longer be read.
      if (!unsaved || problemOf(error).code !== 'invalid') throw error;
    })) ?? { kind: 'missing' };
    const fresh = { id, path, ...cleanState(disk) };
    if (!unsaved) return fresh;
    const { text, hash, encoding } = unsaved;
    if (hash !== null && hash === hashOf(disk)) {
      const file =
        (disk.kind === 'text' && disk.encoding === encoding
          ? null
          : await this.files.open.query({ id, path, encoding })) ?? disk;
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

  async #load(id: string, path: string): Promise<void> {
    this.#put(await this.#read(id, path, await this.unsaved.recover(id, path)));
  }

  async #follow({ id, path, file, conflict, encoding }: Buffer): Promise<void> {
    const disk = await this.files.open.query({
      id,
      path,
      encoding,
      known: hashOf(conflict ?? file) ?? undefined,
    });
    if (!disk) return;
    this.#change(id, path, (now) => {
      if (!isDirty(now) || (disk.kind === 'text' && disk.text === now.text)) return cleanState(disk);
      return disk.kind === 'text' && disk.hash === hashOf(now.file)
        ? { file: disk, conflict: null }
        : { conflict: disk };
    });
  }
}
