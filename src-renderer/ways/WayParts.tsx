import {
  Check,
  CircleCheck,
  CircleDashed,
  CircleStop,
  CircleX,
  Clock,
  FileDiff,
  Hourglass,
  MessageSquare,
  RotateCw,
  Square,
} from 'lucide-react';
import { useEffect, useState } from 'react';
import { useActivity } from '../agent/notifications.ts';
import { formatDuration } from '../agent/TurnEnd.tsx';
import { useChat } from '../agent/useChat.ts';
import { api, type Session } from '../api/client.ts';
import { remember } from '../api/remembered.ts';
import { runCommand, useCommands } from '../commands/registry.ts';
import { Counts } from '../git/Diff.tsx';
import { selectSession } from '../navigation/navigation.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { count } from '../ui/format.ts';
import { Output } from '../ui/Output.tsx';
import { Empty, Notice, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { Differences } from './Differences.tsx';
import { ErrorsFact, Fact, Head } from './facts.tsx';
import { KeepDialog } from './KeepDialog.tsx';
import { type Comparison, isBusy, type Way } from './mode.ts';

interface Props {
  owner: Session;
  comparison: Comparison;
  way: Way;
}

const retry = ({ owner, way }: Props) => api.ways.retry.mutate({ id: owner.id, way: way.id });

function openWay({ id }: Way): void {
  remember('panel/chat/open', true);
  selectSession(id);
}

export function WayHead(props: Props) {
  const { owner, way } = props;
  const { name, phase } = way;
  const keepable = way.tree !== null && (!isBusy(way) || phase === 'checking');
  const keep = () => openDialog(<KeepDialog {...props} />);
  const stop = () => api.ways.stop.mutate({ id: owner.id, way: way.id });
  const command = (verb: string, icon: typeof Check, run: () => unknown, enabled = true) => ({
    id: `ways.${verb}.${way.id}`,
    title: `${verb} ${name}`,
    group: 'Compare',
    icon,
    disabled: !enabled,
    run,
  });
  useCommands([
    command('Keep', Check, keep, keepable),
    command('Open', MessageSquare, () => openWay(way), !isUnstarted(way)),
    command('Stop', Square, stop, isBusy(way)),
    command('Retry', RotateCw, () => retry(props), phase === 'failed' || phase === 'stopped'),
  ]);
  return (
    <Head
      mark={name.slice(-1)}
      title={way.instruction || way.answerer}
      detail={way.instruction ? way.answerer : 'No extra instruction'}
    >
      <div className="row">
        <IconButton
          icon={MessageSquare}
          label={`Open ${name} and its chat`}
          disabled={isUnstarted(way)}
          onClick={() => openWay(way)}
        />
        {isBusy(way) && !keepable ? (
          <Button icon={Square} aria-label={`Stop ${name}`} onClick={() => attempt(stop)}>
            Stop
          </Button>
        ) : (
          <Button
            variant={phase === 'done' && way.check?.passed !== false ? 'primary' : undefined}
            aria-label={`Keep ${name}`}
            disabled={!keepable}
            onClick={keep}
          >
            Keep
          </Button>
        )}
      </div>
    </Head>
  );
}

const isUnstarted = ({ phase, ms, tree }: Way) =>
  ms === 0 && tree === null && phase !== 'working' && phase !== 'checking';

/** What stands in for the app of a way that has not got as far as running. */
export function coverOf(props: Props, session: Session) {
  const { owner, way } = props;
  if (way.phase === 'queued') {
    const actions = (
      <>
        {owner.state === 'ready' && props.comparison.kind === 'ways' && (
          <Button onClick={() => attempt(() => api.sandbox.pause.mutate({ id: owner.id }))}>
            Pause the session
          </Button>
        )}
        <Button onClick={() => runCommand('app.settings')}>Raise the limit</Button>
      </>
    );
    return (
      <Empty
        icon={Hourglass}
        title="Waiting for a sandbox"
        text="It starts as soon as the sandbox limit has room."
        actions={actions}
      />
    );
  }
  if (session.state === 'ready' || !isUnstarted(way)) return undefined;
  const again = (
    <Button onClick={() => attempt(() => retry(props))}>{way.problem ? 'Try again' : 'Start it'}</Button>
  );
  if (way.phase === 'starting') return <Empty title={`${session.step ?? 'Copying the session'}…`} />;
  if (way.problem) return <ProblemState problem={way.problem} actions={again} />;
  return way.phase === 'stopped' ? (
    <Empty icon={CircleStop} title="Stopped before it began" actions={again} />
  ) : undefined;
}

const AT_END = { current: true };

/** What the agent is doing just now. */
function Progress({ way }: { way: Way }) {
  const { chat } = useChat(way.id, AT_END);
  const asking = useActivity()?.find(({ id }) => id === way.id)?.state === 'asking';
  const [now, tick] = useState(Date.now);
  useEffect(() => {
    const ticking = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(ticking);
  }, []);
  if (asking)
    return (
      <Notice
        tone="warning"
        actions={
          <Button small onClick={() => openWay(way)}>
            Answer
          </Button>
        }
      >
        The agent asks for permission.
      </Notice>
    );
  const last = chat?.rows.findLast(({ kind }) => kind !== 'preview');
  const doing = last?.kind === 'tool' ? last.title : last?.kind === 'text' ? 'Writing' : 'Thinking';
  return (
    <>
      <Fact>{doing}</Fact>
      <Fact icon={Clock}>{formatDuration(way.ms + now - (chat?.startedAt ?? now))}</Fact>
    </>
  );
}

function CheckFact({ owner, comparison, way }: Props) {
  const { check, phase, name } = way;
  const again = () => api.ways.checkAgain.mutate({ id: owner.id, way: way.id });
  if (!comparison.check) return <Fact icon={CircleDashed}>No check command</Fact>;
  if (phase === 'checking') return <Fact>Checking</Fact>;
  if (!check && phase !== 'done') return <Fact icon={CircleDashed}>Not checked</Fact>;
  if (!check)
    return (
      <Fact icon={RotateCw} onOpen={() => attempt(again)}>
        Run the check
      </Fact>
    );
  const dialog = (
    <Dialog
      wide
      title={`Check of ${name}`}
      description={
        <>
          <code>{comparison.check}</code> · {check.ending}
        </>
      }
      action={{ label: 'Run again', run: again }}
    >
      <Output text={check.output || 'It printed nothing.'} />
    </Dialog>
  );
  return (
    <Fact
      icon={check.passed ? CircleCheck : CircleX}
      tone={check.passed ? 'good' : 'bad'}
      onOpen={() => openDialog(dialog)}
    >
      {check.passed ? 'Check passed' : 'Check failed'}
    </Fact>
  );
}

export function WayFoot({ errors, ...props }: Props & { errors: string[] | null }) {
  const { owner, way } = props;
  const { name, phase, size, problem } = way;
  if (phase === 'working') return <Progress way={way} />;
  if (phase === 'queued' || phase === 'starting')
    return <Fact icon={Hourglass}>{phase === 'queued' ? 'Queued' : 'Starting'}</Fact>;
  const diff = (
    <Dialog wide title={`What ${name} changed`}>
      <Differences id={owner.id} kind="ways" from="start" to={way.id} />
    </Dialog>
  );
  const again = phase !== 'done' && (
    <Button small onClick={() => attempt(() => retry(props))}>
      Retry
    </Button>
  );
  return (
    <>
      <CheckFact {...props} />
      <ErrorsFact name={name} errors={errors} />
      {size && (
        <Fact icon={FileDiff} onOpen={() => openDialog(diff)}>
          {count(size.files, 'file')} <Counts {...size} />
        </Fact>
      )}
      {way.ms > 0 && <Fact icon={Clock}>{formatDuration(way.ms)}</Fact>}
      {(problem || phase === 'stopped') && !(isUnstarted(way) && !errors) && (
        <Notice tone={problem ? 'danger' : undefined} actions={again}>
          {problem?.message ?? 'It was stopped.'}
        </Notice>
      )}
    </>
  );
}
