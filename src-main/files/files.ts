import type { Events } from '../model/events.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import {
  makeFolder,
  moveEntry,
  readWorkspaceFile,
  removeEntry,
  writeWorkspaceFile,
} from '../sandbox/workspaceFiles.ts';
import type { DiscardStore } from '../store/discards.ts';
import type { Save } from './editor.ts';
import { FileIndex } from './fileIndex.ts';
import { deleteUndoably } from './undoable.ts';
import { watchWorkspace } from './watch.ts';

/** Keeps what the user changes during an agent's turn apart from that turn. */
interface UserChanges {
  userSave<Result extends { path: string; bytes: Uint8Array }>(
    id: string,
    save: () => Promise<Result>,
  ): Promise<Result>;
  userChange<Result>(id: string, paths: string[], change: () => Promise<Result>): Promise<Result>;
}

interface Needs {
  discards: DiscardStore;
  events: Events;
  userChanges: UserChanges;
}

// It brings the tables of every encoding, so it loads with the first file.
const editor = () => import('./editor.ts');

/** What the user does with a workspace's files, in the editor, the file tree or from the command line. */
export class Files {
  readonly index = new FileIndex();

  constructor(private readonly needs: Needs) {}

  async open({ handle }: Sandbox, path: string, encoding?: string, knownHash?: string) {
    return (await editor()).openText(handle, path, encoding, knownHash);
  }

  async read(sandbox: Sandbox, path: string, wake: boolean): Promise<Buffer> {
    if (wake) await sandbox.wake();
    return readWorkspaceFile(sandbox.handle, path);
  }

  async write(sandbox: Sandbox, path: string, bytes: Buffer, ifMatch?: string | null): Promise<void> {
    await sandbox.wake();
    await this.needs.userChanges.userSave(sandbox.id, () =>
      writeWorkspaceFile(sandbox.handle, path, bytes, ifMatch),
    );
  }

  save(sandbox: Sandbox, save: Save) {
    return this.#edit(sandbox, async () => {
      await sandbox.wake();
      const { saveText } = await editor();
      return (await this.needs.userChanges.userSave(sandbox.id, () => saveText(sandbox.handle, save))).file;
    });
  }

  create(sandbox: Sandbox, path: string, folder: boolean): Promise<void> {
    const { id, handle } = sandbox;
    return this.#edit(sandbox, async () => {
      if (folder) await makeFolder(handle, path);
      else
        await this.needs.userChanges.userSave(id, () =>
          writeWorkspaceFile(handle, path, Buffer.alloc(0), null),
        );
    });
  }

  move(sandbox: Sandbox, from: string, to: string): Promise<void> {
    return this.#edit(sandbox, () =>
      this.needs.userChanges.userChange(sandbox.id, [from, to], () => moveEntry(sandbox.handle, from, to)),
    );
  }

  /** Gives the number that undoes it. What is too large to keep is refused, unless it goes `forGood`. */
  remove(sandbox: Sandbox, path: string, forGood = false): Promise<number | null> {
    const { id, handle } = sandbox;
    const remove = async () => {
      if (!forGood) return deleteUndoably({ handle, store: this.needs.discards, sessionId: id }, path);
      await removeEntry(handle, path);
      return null;
    };
    return this.#edit(sandbox, () => this.needs.userChanges.userChange(id, [path], remove));
  }

  async *watch(sandbox: Sandbox, signal?: AbortSignal) {
    for await (const change of watchWorkspace(sandbox, signal)) {
      if (change.names) this.index.forget(sandbox.handle);
      this.needs.events.emit('fileContentsChanged', sandbox.id);
      if (change.names) this.needs.events.emit('fileNamesChanged', sandbox.id);
      yield change;
    }
  }

  /** Windows see the result at once, without waiting for the watch. */
  async #edit<Result>({ id, handle }: Sandbox, change: () => Promise<Result>): Promise<Result> {
    try {
      return await change();
    } finally {
      this.index.forget(handle);
      this.needs.events.emit('filesEdited', id);
    }
  }
}
