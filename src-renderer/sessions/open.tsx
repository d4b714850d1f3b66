import { api, queryClient, type Session, trpc } from '../api/client.ts';
import { desktop } from '../api/launch.ts';
import { selectSession } from '../navigation/navigation.ts';
import { openDialog } from '../ui/Dialog.tsx';
import { FolderPicker } from './FolderPicker.tsx';
import { NewSessionDialog } from './NewSessionDialog.tsx';

export async function chooseFolder(): Promise<string | null> {
  if (desktop) return desktop.chooseFolder();
  let chosen: string | null = null;
  await openDialog(<FolderPicker onChoose={(folder) => (chosen = folder)} />);
  return chosen;
}

async function show({ id }: Session): Promise<void> {
  await queryClient.invalidateQueries(trpc.sessions.list.queryFilter());
  selectSession(id);
}

export function newSession(folder: string): void {
  void openDialog(<NewSessionDialog initialFolder={folder} chooseFolder={chooseFolder} onCreated={show} />);
}

/** A session for later, which gets no sandbox until it is started. */
export async function newTask(status: 'backlog' | 'todo', project: string | undefined): Promise<void> {
  const folder = project ?? (await chooseFolder());
  if (folder)
    await openDialog(<NewSessionDialog status={status} initialFolder={folder} chooseFolder={chooseFolder} />);
}

export async function prepareOffline(project?: string): Promise<void> {
  const folder = project ?? (await chooseFolder());
  if (folder)
    await openDialog(<NewSessionDialog forOffline initialFolder={folder} chooseFolder={chooseFolder} />);
}

export async function openFolder(): Promise<void> {
  const folder = await chooseFolder();
  if (folder) newSession(folder);
}

export async function trySample(): Promise<void> {
  await show(await api.sessions.create.mutate({ folder: await api.projects.sample.mutate() }));
}
