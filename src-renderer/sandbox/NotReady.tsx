import { useQuery } from '@tanstack/react-query';
import { Archive, CircleCheck, CirclePause, Play, Power, ShieldQuestion } from 'lucide-react';
import type { Problem } from '../../src-main/common/errors.ts';
import { api, type Session, trpc } from '../api/client.ts';
import { runCommand } from '../commands/registry.ts';
import { deleteSession, editSettings, rebuild } from '../sessions/actions.tsx';
import { Button } from '../ui/Button.tsx';
import { formatMoment } from '../ui/format.ts';
import { Output } from '../ui/Output.tsx';
import { Empty, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { startSandbox } from './actions.ts';

const SHOWN_SETUP_LINES = 200;

/** What a pane shows in place of its content while the sandbox is not ready, with the button that mends it. */
export function NotReady({ session, preview }: { session: Session; preview?: boolean }) {
  const { id, state, problem } = session;
  if (session.status !== 'active') {
    return (
      <Empty
        icon={session.status === 'archived' ? Archive : CircleCheck}
        title={`This task is ${session.status}`}
        text="Its sandbox is stopped, and its work is kept."
        actions={
          <Button onClick={() => attempt(() => api.sessions.setStatus.mutate({ id, status: 'active' }))}>
            Reopen
          </Button>
        }
      />
    );
  }
  if (problem) return <Failed session={session} problem={problem} />;
  if (state === 'preparing') return <Preparing session={session} />;
  if (state === 'awaiting-approval') {
    return (
      <Empty
        icon={ShieldQuestion}
        title="This project's settings need your approval"
        text="Nothing from the project runs until you have seen it."
        actions={
          <Button variant="primary" onClick={() => editSettings(session)}>
            Review settings
          </Button>
        }
      />
    );
  }
  const paused = state === 'paused';
  return (
    <Empty
      icon={paused ? CirclePause : Power}
      title={`${preview ? 'Preview' : 'Sandbox'} ${paused ? 'paused' : 'stopped'}`}
      text={
        paused
          ? 'Servers and terminals go on where they were.'
          : session.discarded
            ? 'It starts again in a new container, as setup left it.'
            : 'Your files and installed packages are kept.'
      }
      actions={
        <Button variant="primary" icon={Play} onClick={() => startSandbox(id)}>
          {preview ? 'Start preview' : 'Start sandbox'}
        </Button>
      }
    />
  );
}

function Preparing({ session: { id, step, prepared } }: { session: Session }) {
  const quick = prepared && step === 'Starting the sandbox';
  const service = step === 'Migrating' ? 'migrate' : undefined;
  const { data: output } = useQuery({
    ...trpc.services.tail.queryOptions({ id, service, lines: SHOWN_SETUP_LINES }),
    enabled: !quick,
  });
  return (
    <Empty
      title={`${step}…`}
      actions={
        !quick && <Button onClick={() => attempt(() => api.sandbox.cancel.mutate({ id }))}>Cancel</Button>
      }
    >
      {!quick && output && <Output label="Setup output" text={output} />}
    </Empty>
  );
}

function Failed({ session, problem }: { session: Session; problem: Problem }) {
  const { data: lastGood } = useQuery({
    ...trpc.sandbox.lastGood.queryOptions({ id: session.id }),
    gcTime: 0,
  });
  const { data: withheld = [] } = useQuery({
    ...trpc.sandbox.withheld.queryOptions({ id: session.id }),
    gcTime: 0,
  });
  const without =
    withheld.length > 0 &&
    `Setup ran without ${withheld.join(', ')}, since install scripts could send secrets anywhere.`;
  const changed = lastGood?.changedManifests.join(', ');
  const offer =
    lastGood &&
    `The project's last good environment is from ${formatMoment(lastGood.time)}${changed ? `; ${changed} changed since` : ''}.`;
  return (
    <ProblemState
      problem={{ ...problem, fix: [problem.fix, without, offer].filter(Boolean).join(' ') }}
      actions={
        <Remedies session={session} problem={problem} lastGood={Boolean(lastGood)} withheld={withheld} />
      }
    />
  );
}

function Remedies({
  session,
  problem: { code },
  lastGood,
  withheld,
}: {
  session: Session;
  problem: Problem;
  lastGood: boolean;
  withheld: string[];
}) {
  const { id, prepared } = session;
  const remedies: [label: string, run: () => unknown][] = [];
  const start = () => startSandbox(id);
  if (lastGood) remedies.push(['Use the last good environment', () => startSandbox(id, { lastGood })]);
  if (code === 'port')
    remedies.push(['Use another port', () => api.preview.remap.mutate({ id }).then(start)]);
  if (code === 'setup' || code === 'image') {
    remedies.push(['Edit settings', () => editSettings(session)], ['Rebuild', () => rebuild(session)]);
    if (withheld.length > 0) {
      const label = `Retry with ${withheld.length === 1 ? withheld[0] : 'these files'}`;
      remedies.push([label, () => api.sandbox.giveCopiesToSetup.mutate({ id }).then(() => rebuild(session))]);
    }
    if (prepared) remedies.push(['Start as it was', start]);
    else if (code === 'setup' && !lastGood)
      remedies.push(['Start without setup', () => startSandbox(id, { skipSetup: true })]);
  } else {
    remedies.push(['Try again', start]);
  }
  if (code === 'engine') remedies.push(['Check Podman', () => runCommand('app.doctor')]);
  if (code === 'project' || code === 'image') remedies.push(['Delete session', () => deleteSession(session)]);
  return remedies.map(([label, run], index) => (
    <Button key={label} variant={index === 0 ? 'primary' : undefined} onClick={() => attempt(run)}>
      {label}
    </Button>
  ));
}
