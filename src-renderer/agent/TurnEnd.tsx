import { CircleStop, GitCompareArrows, Redo2, Undo2 } from 'lucide-react';
import type { RowOf } from '../../src-main/model/chat.ts';
import { api } from '../api/client.ts';
import { runCommand } from '../commands/registry.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { count } from '../ui/format.ts';
import { ProblemNotice } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { isWhole, redoTurn, reviewTurn, undoTurn } from './actions.tsx';

export function formatDuration(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** `last` says that nothing has happened since. `installable` names an agent that Berth can install. */
export function TurnEnd({
  id,
  row,
  last,
  installable,
}: {
  id: string;
  row: RowOf<'end'>;
  last: boolean;
  installable?: string;
}) {
  const { problem, outcome, files, undone, ms, seq } = row;
  const retry = () => attempt(() => api.agent.retry.mutate({ id }));
  const missing = problem?.code === 'setup' && installable;
  return (
    <div className="turn-end stack">
      {problem && <ProblemNotice problem={problem} />}
      {problem && last && (
        <div className="row wrap">
          <Button onClick={retry}>Retry</Button>
          {missing && <Button onClick={() => runCommand('agent.install')}>Install {installable}…</Button>}
          {problem.fix?.includes('Settings') && (
            <Button onClick={() => runCommand('app.settings')}>Open Settings</Button>
          )}
        </div>
      )}
      {outcome === 'stopped' && (
        <div className="row muted">
          <CircleStop aria-hidden />
          <span className="grow">Stopped</span>
          {last && (
            <Button small onClick={retry}>
              Carry on
            </Button>
          )}
        </div>
      )}
      {files > 0 && (
        <div className="chat-card row">
          <GitCompareArrows aria-hidden />
          <span className="grow truncate">
            {count(files, 'file')} changed
            {undone ? (
              <span className="muted"> · {isWhole(undone) ? 'undone' : 'partly undone'}</span>
            ) : (
              ms > 0 && <span className="muted"> · {formatDuration(ms)}</span>
            )}
          </span>
          {last && !undone && (
            <IconButton
              small
              icon={Undo2}
              label="Undo this turn"
              onClick={() => attempt(() => undoTurn(id, seq, files))}
            />
          )}
          {last && undone && (
            <IconButton
              small
              icon={Redo2}
              label="Redo this turn"
              onClick={() => attempt(() => redoTurn(id, seq))}
            />
          )}
          <Button small onClick={() => reviewTurn(id, last ? undefined : seq)}>
            Review
          </Button>
        </div>
      )}
    </div>
  );
}
