import './checkpoints.css';
import { Flag, GitFork, History, Redo2, RotateCcw } from 'lucide-react';
import { createContext, use } from 'react';
import type { RowOf } from '../../src-main/model/chat.ts';
import { useCommands } from '../commands/registry.ts';
import { changeDraft } from '../draft/draft.ts';
import { Button, IconButton, Spinner } from '../ui/Button.tsx';
import { openDialog } from '../ui/Dialog.tsx';
import { formatMoment } from '../ui/format.ts';
import { attempt } from '../ui/toasts.tsx';
import { fork, rewind, takeCheckpoint, useCheckpoints, useUnderWay } from './actions.tsx';
import { CheckpointsDialog } from './CheckpointsDialog.tsx';

/** Whether the agent is at work, which rules out all but a fork from the past. */
export const AgentAtWork = createContext(false);

const clock = (time: number) =>
  new Date(time).toDateString() === new Date().toDateString()
    ? new Date(time).toLocaleTimeString(undefined, { timeStyle: 'short' })
    : formatMoment(time);

/** A point of the timeline: above a message, or a row of its own. Once its checkpoint has expired it offers nothing. */
export function Mark({ id, row }: { id: string; row: RowOf<'user' | 'checkpoint'> }) {
  const checkpoint = useCheckpoints(id).data?.find((each) => each.id === row.checkpoint);
  const underWay = Boolean(useUnderWay((all) => all[id]));
  const busy = use(AgentAtWork) || underWay;
  if (row.kind === 'user' && !checkpoint) return null;
  const undoes = row.kind === 'checkpoint' && row.undoes;
  const Icon = undoes ? RotateCcw : Flag;
  const back = async () => {
    if (!checkpoint || !(await rewind(id, checkpoint)) || row.kind !== 'user') return;
    // The message comes back, to be sent again in other words.
    const { text, references, attachments } = row;
    changeDraft(id, (draft) => (draft.text ? {} : { text, references, attachments }));
  };
  return (
    <div className="checkpoint row">
      <Icon aria-hidden />
      {row.kind === 'checkpoint' && (
        <span className="checkpoint-name truncate" title={row.text}>
          {row.text}
        </span>
      )}
      {checkpoint && !undoes && (
        <time title={formatMoment(checkpoint.createdAt)}>{clock(checkpoint.createdAt)}</time>
      )}
      <span className="checkpoint-rule" />
      {checkpoint && undoes && (
        <Button
          small
          variant="ghost"
          icon={Redo2}
          aria-label={`Undo: ${row.text}`}
          disabled={busy}
          onClick={() => attempt(back)}
        >
          Undo
        </Button>
      )}
      {checkpoint && !undoes && (
        <>
          <IconButton
            small
            icon={RotateCcw}
            label="Rewind to here"
            disabled={busy}
            onClick={() => attempt(back)}
          />
          <IconButton
            small
            icon={GitFork}
            label="Fork from here"
            disabled={underWay}
            onClick={() => attempt(() => fork(id, checkpoint.id))}
          />
        </>
      )}
    </div>
  );
}

const showAll = (id: string) => openDialog(<CheckpointsDialog id={id} />);

/** The end of the timeline, and its commands. `empty` says that the chat has nothing yet. */
export function Now({ id, empty }: { id: string; empty: boolean }) {
  const underWay = useUnderWay((all) => all[id]);
  const working = use(AgentAtWork);
  const disabled = working || Boolean(underWay);
  const all = useCheckpoints(id).data ?? [];
  const [lastTurn, undo] = (['turn', 'undo'] as const).map((reason) =>
    all.findLast((each) => each.reason === reason),
  );
  const group = 'Checkpoints';
  useCommands([
    {
      id: 'checkpoints.take',
      title: 'Take a checkpoint…',
      group,
      icon: Flag,
      disabled,
      run: () => takeCheckpoint(id),
    },
    { id: 'checkpoints.all', title: 'Show all checkpoints', group, icon: History, run: () => showAll(id) },
    {
      id: 'checkpoints.fork',
      title: 'Fork this session',
      group,
      icon: GitFork,
      disabled,
      run: () => fork(id),
    },
    {
      id: 'checkpoints.rewind',
      title: 'Rewind to before the last turn…',
      group,
      icon: RotateCcw,
      disabled: disabled || !lastTurn,
      run: () => lastTurn && rewind(id, lastTurn),
    },
    {
      id: 'checkpoints.undo',
      title: 'Undo the last rewind…',
      group,
      icon: Redo2,
      disabled: disabled || !undo,
      run: () => undo && rewind(id, undo),
    },
  ]);
  if (underWay)
    return (
      <div className="checkpoint row" role="status">
        <Spinner />
        {underWay}…
      </div>
    );
  if (working || (empty && all.length === 0)) return null;
  return (
    <div className="checkpoint now row">
      Now
      <span className="checkpoint-rule" />
      <IconButton small icon={History} label="All checkpoints" onClick={() => showAll(id)} />
      <IconButton small icon={Flag} label="Take a checkpoint" onClick={() => takeCheckpoint(id)} />
      <IconButton small icon={GitFork} label="Fork this session" onClick={() => attempt(() => fork(id))} />
    </div>
  );
}
