import '../agent/agent.css';
import { useQuery } from '@tanstack/react-query';
import { CircleCheck, History, Redo2, Undo2 } from 'lucide-react';
import { useEffect, useState } from 'react';
import { isWhole, redoTurn, reviewTurn, undoTurn, useReviewed } from '../agent/actions.tsx';
import { useActivity } from '../agent/notifications.ts';
import { type Outputs, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { rewind, useCheckpoints } from '../checkpoints/actions.tsx';
import { focusComposer } from '../draft/draft.ts';
import { openFile } from '../files/open.ts';
import { PathLabel } from '../files/PathLabel.tsx';
import { FileDiff } from '../git/FileDiff.tsx';
import { Button } from '../ui/Button.tsx';
import { count, formatBytes } from '../ui/format.ts';
import { Empty, Notice, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';

type Turn = NonNullable<Outputs['agent']['turn']>;
type Change = Turn['files'][number];

const FILES_PER_PAGE = 30;

/** `null` where there is no such file, `false` where it cannot be shown, `undefined` while it loads. */
function useText(entry: Change['from']): string | null | false | undefined {
  const file = entry?.kind === 'file';
  const { data, isError } = useQuery({
    ...trpc.agent.recorded.queryOptions({ hash: entry?.ref ?? '' }),
    enabled: file,
  });
  if (!entry) return null;
  if (entry.kind === 'link') return `Link to ${entry.ref}\n`;
  return !file || isError || data === null ? false : data;
}

function FileChange({ change: { path, from, to } }: { change: Change }) {
  const [before, after] = [useText(from), useText(to)];
  if (before === undefined || after === undefined) return null;
  const mode =
    from &&
    to &&
    from.kind === to.kind &&
    from.mode !== to.mode &&
    `Mode ${from.mode.toString(8)} → ${to.mode.toString(8)}`;
  if (before !== false && after !== false && before !== after) {
    return (
      <div>
        <FileDiff path={path} before={before} after={after} />
        {mode && <p className="field-hint">{mode}</p>}
      </div>
    );
  }
  const sizes = [from, to].flatMap((entry) => (entry ? formatBytes(entry.size) : [])).join(' → ');
  const what =
    from?.ref === to?.ref
      ? ''
      : before === false || after === false
        ? `Binary or large · ${sizes}`
        : 'Line endings or encoding';
  return (
    <div className="chat-card row">
      <PathLabel path={path} />
      {!from && <span className="badge success">New</span>}
      {!to && <span className="badge danger">Deleted</span>}
      <span className="grow" />
      <span className="muted small">{[what, mode].filter(Boolean).join(' · ')}</span>
    </div>
  );
}

function LeftAlone({ id, paths, why }: { id: string; paths: string[]; why: string }) {
  if (paths.length === 0) return null;
  return (
    <Notice tone="warning">
      {count(paths.length, 'file')} {why}
      <ul className="turn-left">
        {paths.map((path) => (
          <li key={path}>
            <button type="button" className="mono" onClick={() => openFile(id, path)}>
              {path}
            </button>
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function PackagesLeft({ id, checkpoint, disabled }: { id: string; checkpoint: string; disabled: boolean }) {
  const target = useCheckpoints(id).data?.find((each) => each.id === checkpoint);
  const action = target && (
    <Button small disabled={disabled} onClick={() => attempt(() => rewind(id, target))}>
      Rewind…
    </Button>
  );
  return (
    <Notice tone="warning" actions={action}>
      Installed packages changed too, and Undo turn leaves those. A rewind to before the turn brings them
      back.
    </Notice>
  );
}

export default function LastTurn({ session: { id } }: { session: Session }) {
  const reviewed = useReviewed((all) => all[id]);
  const { data: turn, error, refetch } = useQuery(trpc.agent.turn.queryOptions({ id, seq: reviewed }));
  const { state = 'idle', last } = useActivity()?.find((each) => each.id === id) ?? {};
  const [pages, setPages] = useState(1);
  const working = state !== 'idle';
  useEffect(() => {
    if (working) useReviewed.setState({ [id]: undefined });
  }, [working, id]);
  const toLast = <Button onClick={() => reviewTurn(id)}>Show the last turn</Button>;

  if (error)
    return (
      <ProblemState
        problem={problemOf(error)}
        actions={reviewed ? toLast : <Button onClick={() => refetch()}>Try again</Button>}
      />
    );
  if (turn === undefined) return <div className="pane" />;
  if (working && !turn?.total)
    return <Empty title="The agent is working" text="What it changes shows here when the turn ends." />;
  if (!turn) {
    const write = <Button onClick={focusComposer}>Write to the agent</Button>;
    return (
      <Empty
        icon={History}
        title="No turn yet"
        text="After each turn of the agent, this shows exactly what it changed."
        actions={write}
      />
    );
  }
  if (!turn.recorded)
    return (
      <Empty
        icon={History}
        title="This turn is not recorded"
        text="The chat says why. If Berth closed during it, start the sandbox to complete its record."
      />
    );
  if (turn.total === 0)
    return (
      <Empty
        icon={CircleCheck}
        title="The last turn changed no files"
        text="Review, under an earlier turn in the chat, shows that one."
      />
    );

  const { undone } = turn;
  const whole = undone !== null && isWhole(undone);
  const shown = turn.files.slice(0, pages * FILES_PER_PAGE);
  return (
    <section className="pane" aria-label="Last turn">
      <div className="toolbar turn-bar">
        <span className="truncate">
          {count(turn.total, 'file')} changed{turn.seq !== last?.seq && ' by an earlier turn'}
        </span>
        {undone && <span className="badge">{whole ? 'Undone' : 'Partly undone'}</span>}
        <span className="grow" />
        {turn.seq !== last?.seq && toLast}
        {undone && (
          <Button icon={Redo2} disabled={working} onClick={() => attempt(() => redoTurn(id, turn.seq))}>
            Redo turn
          </Button>
        )}
        <Button
          icon={Undo2}
          disabled={working || whole}
          onClick={() => attempt(() => undoTurn(id, turn.seq, turn.total))}
        >
          Undo turn
        </Button>
      </div>
      <div className="turn-files stack">
        {working && <Notice>The agent is working. This is the turn before.</Notice>}
        {turn.late && (
          <Notice tone="warning">
            This turn was cut short, so this includes whatever changed until the sandbox next started.
          </Notice>
        )}
        {turn.rewindTo && <PackagesLeft id={id} checkpoint={turn.rewindTo} disabled={working} />}
        {undone?.restarted && (
          <Notice>Restarted {undone.restarted.join(', ')}, which had these files open.</Notice>
        )}
        <LeftAlone
          id={id}
          paths={turn.saved}
          why="changed during the turn without the agent, which Undo turn keeps:"
        />
        <LeftAlone
          id={id}
          paths={undone?.inUse ?? []}
          why="stayed untouched, being open in a program. Close it and undo again:"
        />
        <LeftAlone id={id} paths={undone?.changed ?? []} why="changed after the turn and stayed untouched:" />
        <LeftAlone
          id={id}
          paths={undone?.unkept ?? []}
          why="could not be put back, being too large to record:"
        />
        {shown.map((change) => (
          <FileChange key={`${turn.seq} ${change.path}`} change={change} />
        ))}
        {shown.length < turn.files.length ? (
          <Button onClick={() => setPages(pages + 1)}>
            Show more of the other {count(turn.total - shown.length, 'file')}
          </Button>
        ) : (
          shown.length < turn.total && (
            <p className="muted">
              And {count(turn.total - shown.length, 'file')} more, which Undo turn also covers.
            </p>
          )
        )}
      </div>
    </section>
  );
}
