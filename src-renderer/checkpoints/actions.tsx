import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { create } from 'zustand';
import { api, type Outputs, trpc } from '../api/client.ts';
import { selectSession } from '../navigation/navigation.ts';
import { confirm, Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Input } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { toast } from '../ui/toasts.tsx';
import { AffectedFiles } from './AffectedFiles.tsx';

export type Checkpoint = Outputs['checkpoints']['list'][number];

export const useCheckpoints = (id: string) => useQuery(trpc.checkpoints.list.queryOptions({ id }));

/** By session: what is being done, in words. */
export const useUnderWay = create<Record<string, string | undefined>>(() => ({}));

async function during<T>(id: string, words: string, work: () => Promise<T>): Promise<T> {
  useUnderWay.setState({ [id]: words });
  try {
    return await work();
  } finally {
    useUnderWay.setState({ [id]: undefined });
  }
}

export const titleOf = ({ reason, label }: Checkpoint) => (reason === 'turn' ? `Before “${label}”` : label);

/** What a rewind or Keep left undone. It stays until it is dismissed, and in the chat for good. */
export function toastNotices(notices: Outputs['checkpoints']['rewind']['notices']): void {
  for (const { text, detail } of notices) toast({ code: 'conflict', message: text, detail });
}

/** Asks, then rewinds. Says whether it did. */
export async function rewind(id: string, target: Checkpoint): Promise<boolean> {
  const input = { id, checkpoint: target.id };
  const listed = await during(id, 'Comparing files', () => api.checkpoints.affected.mutate(input));
  const undoing = target.reason === 'undo';
  const agreed = await confirm({
    title: undoing ? 'Undo the rewind?' : 'Rewind to here?',
    description:
      'Files, packages, databases and the chat go back to how they were. Services restart and terminals end. The present is kept as a checkpoint, so you can come back.',
    label: undoing ? 'Undo rewind' : 'Rewind',
    children: listed.length > 0 && (
      <>
        <p>
          {count(listed.length, 'file')} in your folder will change, your own edits included. Its git history
          stays.
        </p>
        <AffectedFiles files={listed} />
      </>
    ),
  });
  if (!agreed) return false;
  const { notices } = await during(id, 'Rewinding', () =>
    api.checkpoints.rewind.mutate({ ...input, listed }),
  );
  toastNotices(notices);
  return true;
}

/** From the present, if no checkpoint is named. */
export async function fork(id: string, checkpoint?: string): Promise<void> {
  const made = await during(id, 'Forking', () => api.checkpoints.fork.mutate({ id, checkpoint }));
  selectSession(made.id);
  toast(`This is ${made.name}, a session of its own.`, { label: 'Go back', run: () => selectSession(id) });
}

function TakeDialog({ id }: { id: string }) {
  const [label, setLabel] = useState('');
  return (
    <Dialog
      title="Take a checkpoint"
      description="It holds the files, git state, packages, databases and chat as they are now."
      action={{ label: 'Take checkpoint', run: () => api.checkpoints.take.mutate({ id, label }) }}
    >
      <Field label="Name" hint="Optional.">
        <Input value={label} onChange={setLabel} maxLength={120} placeholder="Checkpoint" />
      </Field>
    </Dialog>
  );
}

export const takeCheckpoint = (id: string) => openDialog(<TakeDialog id={id} />);
