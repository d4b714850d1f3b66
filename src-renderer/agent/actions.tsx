import { create } from 'zustand';
import type { Undone } from '../../src-main/model/chat.ts';
import { api, type Session } from '../api/client.ts';
import { fetchBytes } from '../api/connection.ts';
import { ProblemError } from '../api/problem.ts';
import { remember } from '../api/remembered.ts';
import { changeDraft } from '../draft/draft.ts';
import { showTab } from '../navigation/navigation.ts';
import { confirm, Dialog, openDialog } from '../ui/Dialog.tsx';
import { count, formatBytes } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import type { Models } from './useChat.ts';

/** By session: an earlier turn that is shown in place of the last one. */
export const useReviewed = create<Record<string, number | undefined>>(() => ({}));

export function reviewTurn(id: string, seq?: number): void {
  useReviewed.setState({ [id]: seq });
  remember(`${id}/changes/view`, 'last-turn');
  showTab(id, 'changes');
}

export const isWhole = ({ changed, unkept, inUse = [] }: Undone): boolean =>
  changed.length + unkept.length + inUse.length === 0;

const restartsOf = ({ restarted }: Undone) => (restarted ? ` Restarted ${restarted.join(', ')}.` : '');

export async function undoTurn(id: string, seq: number, files: number): Promise<void> {
  async function run() {
    const undone = await api.agent.undo.mutate({ id, seq });
    const turn = await api.agent.turn.query({ id, seq });
    if (!isWhole(undone) || turn?.rewindTo || turn?.saved.length) reviewTurn(id, seq);
    else toast(`The turn was undone.${restartsOf(undone)}`, { label: 'Redo', run: () => redoTurn(id, seq) });
  }
  await openDialog(
    <Dialog
      title="Undo this turn?"
      description={`${count(files, 'file')} will be put back as before the turn. What you changed in Berth during it, and any file that has changed since, stays. Services that have them open restart. You can redo it.`}
      action={{ label: 'Undo turn', run }}
    />,
  );
}

export async function redoTurn(id: string, seq: number): Promise<void> {
  const redone = await api.agent.redo.mutate({ id, seq });
  const what = isWhole(redone)
    ? 'The turn was redone.'
    : 'The turn was partly redone. The chat names what was left.';
  toast(what + restartsOf(redone));
}

export async function installAgent(
  session: Session,
  { id, name, install }: Models['choices'][number],
): Promise<void> {
  const connect = session.network === 'offline';
  const agreed = await confirm({
    title: `Install ${name}?`,
    description:
      "This joins the session's setup, which then runs again in a new container. Your files stay; terminals end, and what you installed by hand goes.",
    label: connect ? 'Connect and rebuild' : 'Rebuild',
    children: (
      <>
        <pre className="chat-command">{install}</pre>
        {connect && (
          <Notice tone="warning">
            Setup has the network while it runs, with the project's own install scripts. Afterwards the
            session is offline again.
          </Notice>
        )}
      </>
    ),
  });
  if (agreed) await api.agent.install.mutate({ id: session.id, agent: id, connect });
}

/** By session: how many attachments are on their way. */
export const useUploads = create<Record<string, number>>(() => ({}));

export async function attach(id: string, file: File, { maxBytes }: Models['attachments']): Promise<void> {
  if (file.size > maxBytes) {
    const message = `${file.name} has ${formatBytes(file.size)}, and an attachment can be up to ${formatBytes(maxBytes)}.`;
    return toast({ code: 'too-large', message, fix: 'Put it in the project and mention it with @.' });
  }
  const step = (by: number) => useUploads.setState((uploads) => ({ [id]: (uploads[id] ?? 0) + by }));
  step(1);
  try {
    const body = await file.arrayBuffer().catch(() => {
      throw new ProblemError({ code: 'invalid', message: `${file.name} is not a file that can be read.` });
    });
    const kept = await (
      await fetchBytes('/api/attachment', { id, name: file.name }, { method: 'POST', body })
    ).json();
    changeDraft(id, ({ attachments }) => ({ attachments: [...attachments, kept] }));
  } finally {
    step(-1);
  }
}
