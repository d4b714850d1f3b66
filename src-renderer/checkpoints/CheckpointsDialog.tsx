import { Flag, GitFork, MessageSquare, RotateCcw } from 'lucide-react';
import { problemOf } from '../api/problem.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Dialog, useCloseDialog } from '../ui/Dialog.tsx';
import { formatBytes, formatMoment } from '../ui/format.ts';
import { Empty, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { fork, rewind, takeCheckpoint, titleOf, useCheckpoints } from './actions.tsx';
import { Retention } from './Retention.tsx';

const ICONS = { turn: MessageSquare, request: Flag, undo: RotateCcw };

/** Every checkpoint that is kept, also those that a rewind took out of the chat. */
export function CheckpointsDialog({ id }: { id: string }) {
  const { data, error, refetch } = useCheckpoints(id);
  const close = useCloseDialog();
  const then = (work: () => unknown) => () => {
    close();
    void attempt(work);
  };
  return (
    <Dialog
      title="Checkpoints"
      aside={
        <Button icon={Flag} onClick={() => takeCheckpoint(id)}>
          Take a checkpoint…
        </Button>
      }
    >
      {error && (
        <ProblemState
          problem={problemOf(error)}
          actions={<Button onClick={() => refetch()}>Try again</Button>}
        />
      )}
      {!data && !error && <Empty title="Loading" />}
      {data?.length === 0 && (
        <Empty icon={Flag} title="No checkpoints yet" text="One is taken before each turn." />
      )}
      <ol className="checkpoint-list">
        {data?.toReversed().map((each) => {
          const [Icon, title] = [ICONS[each.reason], titleOf(each)];
          return (
            <li key={each.id} className="row">
              <Icon aria-hidden />
              <div className="grow">
                <div className="truncate" title={title}>
                  {title}
                </div>
                <div className="muted small">
                  {formatMoment(each.createdAt)} · added {formatBytes(each.bytes)}
                </div>
              </div>
              <Button small aria-label={`Rewind to: ${title}`} onClick={then(() => rewind(id, each))}>
                Rewind
              </Button>
              <IconButton
                small
                icon={GitFork}
                label="Fork from here"
                onClick={then(() => fork(id, each.id))}
              />
            </li>
          );
        })}
      </ol>
      <Retention />
    </Dialog>
  );
}
