import '../preview/preview.css';
import './ways.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { ArrowLeft, CircleDot, History, Monitor, Smartphone, Split, Tablet, Trash2 } from 'lucide-react';
import { useEffect, useEffectEvent, useRef } from 'react';
import { notifyIfAway } from '../agent/notifications.ts';
import { useModels } from '../agent/useChat.ts';
import { api, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { wakeOnSelect } from '../awake/useWaking.ts';
import { runCommand, useCommands } from '../commands/registry.ts';
import { changeDraft } from '../draft/draft.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { confirm } from '../ui/Dialog.tsx';
import { Segmented, Select } from '../ui/form.tsx';
import { formatMoment } from '../ui/format.ts';
import { Empty, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import type { Side } from './AppPane.tsx';
import { Board } from './Board.tsx';
import { modeCommands } from './CompareMenu.tsx';
import { ErrorsFact, Head } from './facts.tsx';
import { type Comparison, isBusy, MODES, type Mode, showCompare, useComparison } from './mode.ts';
import { SIZES } from './sizes.ts';
import { coverOf, WayFoot, WayHead } from './WayParts.tsx';
import { askForWays } from './WaysButton.tsx';

/** A comparison's ways with their sessions. Showing them wakes those that fell asleep. */
function useWays(owner: Session, comparison: Comparison | null | undefined) {
  const { data: sessions = [] } = useQuery(trpc.sessions.list.queryOptions());
  const [{ id }, kind] = [owner, comparison?.kind];
  useEffect(() => {
    if (kind) void attempt(() => api.ways.wake.mutate({ id, kind }));
  }, [id, kind]);
  return (comparison?.ways ?? []).flatMap((way) => {
    const session = sessions.find((each) => each.id === way.id);
    return session && comparison ? { session, props: { owner, comparison, way } } : [];
  });
}

/** Tells a user who has turned to another app that the last way has finished. */
function useFinishedNotification({ id, name }: Session, comparison: Comparison | null | undefined): void {
  const busy = comparison?.ways.some(isBusy);
  const wasBusy = useRef(busy);
  useEffect(() => {
    if (wasBusy.current && busy === false)
      notifyIfAway({ id, name }, 'The ways are ready to compare.', () => window.focus());
    wasBusy.current = busy;
  }, [busy, id, name]);
}

function WaysBoard({ session }: { session: Session }) {
  const comparison = useComparison(session.id, 'ways');
  const models = useModels();
  useFinishedNotification(session, comparison);
  const sides = useWays(session, comparison).map(
    ({ session: own, props }): Side => ({
      key: own.id,
      name: props.way.name,
      session: own,
      // Errors from while the agent was halfway say nothing of the result.
      version: props.way.tree,
      cover: coverOf(props, own),
      head: <WayHead {...props} />,
      foot: (errors) => <WayFoot {...props} errors={errors} />,
    }),
  );
  if (comparison === null) {
    const ask = () => attempt(() => models && askForWays(session.id, models, {}));
    return (
      <Empty
        icon={Split}
        title="Try one message several ways"
        text="Each way has its own model, agent or instruction, and its own running app. Keep the one you like."
        actions={
          <Button variant="primary" onClick={ask}>
            Send several ways
          </Button>
        }
      />
    );
  }
  return sides.length > 0 && <Board session={session} sides={sides} kind="ways" />;
}

function useAwake(session: Session): void {
  const wake = useEffectEvent(() => wakeOnSelect(session));
  useEffect(() => wake(), []);
}

function BeforeBoard({ session }: { session: Session }) {
  const { id } = session;
  const comparison = useComparison(id, 'before');
  const listed = useQuery(trpc.checkpoints.list.queryOptions({ id })).data;
  const checkpoints = listed && [...listed].sort((a, b) => b.createdAt - a.createdAt);
  const {
    mutate: show,
    error,
    variables,
  } = useMutation({
    mutationFn: (checkpoint: string) => api.ways.showBefore.mutate({ id, checkpoint }),
  });
  const first = comparison === null ? checkpoints?.[0]?.id : undefined;
  useEffect(() => {
    if (first) show(first);
  }, [first, show]);
  useAwake(session);
  const [before] = useWays(session, comparison);

  if (error && variables)
    return (
      <ProblemState
        problem={problemOf(error)}
        actions={
          <Button onClick={() => show(checkpoints?.[0]?.id ?? variables)}>Try the latest checkpoint</Button>
        }
      />
    );
  if (checkpoints?.length === 0)
    return (
      <Empty
        icon={History}
        title="No checkpoint yet"
        text="One is taken before each turn of the agent. It then runs here, beside the present."
        actions={
          <Button onClick={() => attempt(() => api.checkpoints.take.mutate({ id }))}>Take one now</Button>
        }
      />
    );
  if (!before || !comparison || !checkpoints) return <Empty title="Starting the checkpoint…" />;
  const choices = checkpoints.map(({ id: value, label, createdAt }) => ({
    value,
    label: `${label} · ${formatMoment(createdAt)}`,
  }));
  const sides: Side[] = [
    {
      key: before.session.id,
      name: 'Before',
      session: before.session,
      cover: coverOf(before.props, before.session),
      head: (
        <Head mark={<History />} title="Before" detail="A copy">
          <Select
            label="Checkpoint"
            placeholder={comparison.base.label}
            value={comparison.base.id}
            choices={choices}
            onChange={show}
          />
        </Head>
      ),
      foot: (errors) => <ErrorsFact name="Before" errors={errors} />,
    },
    {
      key: id,
      name: 'After',
      session,
      head: <Head mark={<CircleDot />} title="After" detail="The session as it is now" />,
      foot: (errors) => <ErrorsFact name="After" errors={errors} />,
    },
  ];
  return <Board session={session} sides={sides} kind="before" />;
}

const SIZE_ICONS = [Smartphone, Tablet, Monitor];

function SizesBoard({ session }: { session: Session }) {
  useAwake(session);
  const sides = SIZES.map((device, index): Side => {
    const { name, width, height } = device;
    const Icon = SIZE_ICONS[index] ?? Monitor;
    return {
      key: name,
      name,
      session,
      device,
      head: <Head mark={<Icon />} title={name} detail={`${width} × ${height}`} />,
      foot: (errors) => <ErrorsFact name={name} errors={errors} />,
    };
  });
  return <Board session={session} sides={sides} />;
}

const BOARDS = { ways: WaysBoard, before: BeforeBoard, sizes: SizesBoard };

export default function Compare({ session, mode }: { session: Session; mode: Mode }) {
  const { id } = session;
  const comparison = useComparison(id, 'ways');
  const ways = mode === 'ways' ? comparison : null;
  const close = () => showCompare(id, null);
  async function discard() {
    const description = 'Their work is deleted. The session stays as it is, and gets your message back.';
    if (!(await confirm({ title: 'Discard all ways?', description, label: 'Discard', danger: true }))) return;
    changeDraft(id, ({ text }) => ({ text: text || ways?.text || '' }));
    close();
    await api.ways.discard.mutate({ id, kind: 'ways' });
  }
  const group = 'Compare';
  useCommands([
    ...modeCommands(id),
    { id: 'compare.close', title: 'Back to the session', group, icon: ArrowLeft, run: close },
    { id: 'ways.discard', title: 'Discard all ways', group, icon: Trash2, disabled: !ways, run: discard },
  ]);
  const Shown = BOARDS[mode];
  return (
    <>
      <header className="toolbar page-header compare-header">
        <IconButton icon={ArrowLeft} label="Back to the session" onClick={close} />
        <span className="truncate muted">{session.projectName}</span>
        <h1 className="truncate grow" title={ways?.text}>
          {ways?.text || session.name}
        </h1>
        {ways && (
          <Button variant="ghost" icon={Trash2} onClick={() => runCommand('ways.discard')}>
            Discard
          </Button>
        )}
        <Segmented
          label="What to compare"
          value={mode}
          choices={MODES}
          onChange={(next) => showCompare(id, next)}
        />
      </header>
      <Shown session={session} />
    </>
  );
}
