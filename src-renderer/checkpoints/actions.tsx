import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { create } from 'zustand';
import { api, type Outputs, trpc } from '../api/client.ts';
import { selectSession } from '../shell/navigation.ts';
import { confirm, Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Input } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { toast } from '../ui/toasts.tsx';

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

const CHANGES = { changed: 'Changed', restored: 'Restored', deleted: 'Deleted' };

function Affected({ total, files }: Outputs['checkpoints']['affected']) {
  return (
    <>
      <p>
        {count(total, 'file')} in your folder will change, your own edits included. Its git history stays.
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <ul className="checkpoint-files" aria-label="Files that will change" tabIndex={0}>
        {files.map(({ path, change }) => (
          <li key={path} className="row" data-change={change}>
            <span className="grow truncate mono" title={path}>
              {path}
            </span>
            <span className="small">{CHANGES[change]}</span>
          </li>
        ))}
        {total > files.length && <li className="muted">and {count(total - files.length, 'more file')}</li>}
      </ul>
    </>
  );
}

/** Asks, then rewinds. Says whether it did. */
export async function rewind(id: string, target: Checkpoint): Promise<boolean> {
  const input = { id, checkpoint: target.id };
  const affected = await during(id, 'Comparing files', () => api.checkpoints.affected.mutate(input));
  const undoing = target.reason === 'undo';
  const agreed = await confirm({
    title: undoing ? 'Undo the rewind?' : 'Rewind to here?',
    description:
      'Files, packages, databases and the chat go back to how they were. Services restart and terminals end. The present is kept as a checkpoint, so you can come back.',
    label: undoing ? 'Undo rewind' : 'Rewind',
    children: affected.total > 0 && <Affected {...affected} />,
  });
  if (!agreed) return false;
  await during(id, 'Rewinding', () =>
    api.checkpoints.rewind.mutate({ ...input, confirmed: affected.total > 0 }),
  );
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
