import { useState } from 'react';
import { api } from '../api/client.ts';
import { fetchBytes } from '../api/connection.ts';
import { ProblemError, problemOf } from '../api/problem.ts';
import { confirm, Dialog, openDialog } from '../ui/Dialog.tsx';
import { Checkbox, Field, Input } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { isDirty } from './buffers.ts';
import { changeTabs, type EditorTab, openFile, tabKey } from './open.ts';
import { isWithin, joinPath, nameOf, readable } from './paths.ts';
import { refresh } from './useWatch.ts';
import { buffers } from './windowBuffers.ts';

const MAX_DROPPED_FILES = 5000;

interface PathDialogProps {
  title: string;
  label: string;
  start: string;
  /** `start` will do as it is. */
  ready?: boolean;
  run(path: string): unknown;
}

function PathDialog({ title, label, start, ready, run }: PathDialogProps) {
  const [path, setPath] = useState(start);
  const clean = path
    .split('/')
    .filter((part) => part && part !== '.')
    .join('/');
  return (
    <Dialog
      title={title}
      action={{ label, disabled: (path === start && !ready) || !clean, run: () => run(clean) }}
    >
      <Field label="Path" hint="From the root of the project. Folders on the way are made.">
        <Input
          mono
          value={path}
          onChange={setPath}
          onFocus={({ target }) => {
            const name = nameOf(target.value);
            const from = target.value.length - name.length;
            // The dialog selects everything right after it gives focus.
            queueMicrotask(() =>
              target.setSelectionRange(from, from + name.replace(/(?<=.)\.[^.]*$/, '').length),
            );
          }}
        />
      </Field>
    </Dialog>
  );
}

/** Gives the new path, or `null` if the user cancelled. */
export async function createEntry(id: string, parent: string, folder: boolean): Promise<string | null> {
  let made: string | null = null;
  const run = async (path: string) => {
    await api.files.create.mutate({ id, path, folder });
    made = path;
  };
  await openDialog(
    <PathDialog
      title={folder ? 'New folder' : 'New file'}
      label="Create"
      start={joinPath(parent, '')}
      run={run}
    />,
  );
  if (made && !folder) openFile(id, made);
  return made;
}

export async function moveEntry(id: string, from: string, to: string): Promise<void> {
  const renamed = (path: string) => (isWithin(path, from) ? to + path.slice(from.length) : path);
  const open = buffers
    .ofSession(id)
    .map(({ path }) => path)
    .filter((path) => isWithin(path, from));
  await buffers.move(id, open, renamed, async () => {
    await api.files.move.mutate({ id, from, to });
    changeTabs(id, (tab) => ({ ...tab, path: renamed(tab.path) }));
  });
}

export const renameEntry = (id: string, path: string) =>
  openDialog(
    <PathDialog
      title={`Rename or move ${readable(nameOf(path))}`}
      label="Rename"
      start={path}
      run={(to) => moveEntry(id, path, to)}
    />,
  );

function DeleteDialog({ id, path, folder }: { id: string; path: string; folder: boolean }) {
  const [tooLarge, setTooLarge] = useState<string>();
  // Asked apart, so that a double click on Delete cannot answer it.
  const [agreed, setAgreed] = useState(false);
  const name = readable(nameOf(path));
  const isGone = (each: string) => isWithin(each, path) && !isDirty(buffers.get(id, each));
  async function run() {
    let discard: number | null;
    try {
      discard = await api.files.remove.mutate({ id, path, forGood: tooLarge !== undefined });
    } catch (error) {
      if (problemOf(error).code !== 'too-large') throw error;
      setTooLarge(problemOf(error).message);
      return false;
    }
    changeTabs(id, (tab) => (isGone(tab.path) ? null : tab));
    for (const buffer of buffers.ofSession(id)) if (isGone(buffer.path)) buffers.close(id, buffer.path);
    if (discard !== null)
      toast(`Deleted ${name}`, { label: 'Undo', run: () => api.git.undoDiscard.mutate({ id, discard }) });
  }
  const dirty = buffers.ofSession(id).some((buffer) => isWithin(buffer.path, path) && isDirty(buffer));
  const what = `${folder ? 'The folder and all that is in it' : 'The file'} will be deleted.`;
  return (
    <Dialog
      title={`Delete ${name}${tooLarge ? ' for good' : ''}?`}
      description={`${what} ${tooLarge ? 'This cannot be undone.' : 'You can undo this.'}${dirty ? ' Your unsaved edits stay open.' : ''}`}
      action={{
        label: tooLarge ? 'Delete for good' : 'Delete',
        danger: true,
        run,
        disabled: Boolean(tooLarge) && !agreed,
      }}
    >
      {tooLarge && <Notice tone="warning">{tooLarge}</Notice>}
      {tooLarge && (
        <Checkbox checked={agreed} onChange={setAgreed}>
          Delete it without a way back
        </Checkbox>
      )}
    </Dialog>
  );
}

export const deleteEntry = (id: string, path: string, folder: boolean) =>
  openDialog(<DeleteDialog id={id} path={path} folder={folder} />);

export async function closeTab(id: string, tab: EditorTab): Promise<void> {
  if (!tab.diff && isDirty(buffers.get(id, tab.path))) {
    const title = `Close ${readable(nameOf(tab.path))} without saving?`;
    if (
      !(await confirm({
        title,
        description: 'Your unsaved edits will be lost.',
        label: 'Close without saving',
        danger: true,
      }))
    )
      return;
  }
  changeTabs(id, (each) => (tabKey(each) === tabKey(tab) ? null : each));
  if (!tab.diff) buffers.close(id, tab.path);
}

export async function saveAll(id: string): Promise<void> {
  for (const { path } of buffers.ofSession(id).filter(isDirty))
    if (!(await buffers.save(id, path))) openFile(id, path);
}

/** Saves the unsaved text beside the file, which stays as it is on disk. */
export function keepBoth(id: string, path: string) {
  async function run(copy: string) {
    const buffer = buffers.get(id, path);
    if (!buffer) return;
    await api.files.save.mutate({ id, path: copy, text: buffer.text, hash: null, encoding: 'utf-8' });
    buffers.revert(id, path);
    openFile(id, copy);
  }
  const start = path.replace(/(?<=[^/])(\.[^./]*)?$/, '.mine$1');
  return openDialog(
    <PathDialog title="Save your version as" label="Save a copy" start={start} run={run} ready />,
  );
}

async function* filesIn(entry: FileSystemEntry): AsyncGenerator<FileSystemFileEntry> {
  if (entry.isFile) return yield entry as FileSystemFileEntry;
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return;
    for (const child of batch) if (child.name !== '.git') yield* filesIn(child);
  }
}

/** Copies what was dragged in from the desktop. Call it during the drop, after which the items are gone. */
export async function copyIn(id: string, folder: string, dropped: DataTransfer): Promise<void> {
  const items = [...dropped.items]
    .filter(({ kind }) => kind === 'file')
    .map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files: { path: string; body: File }[] = [];
  for (const { entry, file } of items) {
    if (file && !entry?.isDirectory) files.push({ path: joinPath(folder, file.name), body: file });
    for await (const each of entry?.isDirectory ? filesIn(entry) : []) {
      files.push({
        path: joinPath(folder, each.fullPath.slice(1)),
        body: await new Promise((resolve, reject) => each.file(resolve, reject)),
      });
      if (files.length > MAX_DROPPED_FILES) {
        throw new ProblemError({
          code: 'limit',
          message: `At most ${count(MAX_DROPPED_FILES, 'file')} can be dropped at once.`,
        });
      }
    }
  }
  const send = ({ path, body }: (typeof files)[number], headers = {}) =>
    fetchBytes('/api/file', { id, path }, { method: 'PUT', body, headers });
  const existing: typeof files = [];
  for (const file of files) {
    await send(file, { 'if-none-match': '*' }).catch((error) => {
      if (problemOf(error).code !== 'stale') throw error;
      existing.push(file);
    });
  }
  const description = existing
    .slice(0, 10)
    .map(({ path }) => readable(path))
    .join(', ');
  const replace =
    existing.length > 0 &&
    (await confirm({
      title: `Replace ${count(existing.length, 'file')}?`,
      description,
      label: 'Replace',
      danger: true,
    }));
  for (const file of replace ? existing : []) await send(file);
  toast(`Copied ${count(files.length - (replace ? 0 : existing.length), 'file')}`);
  await refresh();
}
