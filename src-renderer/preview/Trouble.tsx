import { useQuery } from '@tanstack/react-query';
import { AppWindow, Ban, CircleAlert, CircleStop, EthernetPort, Play, RotateCw } from 'lucide-react';
import { api, type Session, trpc } from '../api/client.ts';
import { runCommand } from '../commands/registry.ts';
import { restartService, type Service, showLogs } from '../services/actions.ts';
import { editSettings } from '../sessions/actions.tsx';
import { Button } from '../ui/Button.tsx';
import { Output } from '../ui/Output.tsx';
import { Empty } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';

const SHOWN_LINES = 30;

export function NoNetwork({ id }: { id: string }) {
  const allow = () => attempt(() => api.sandbox.setNetwork.mutate({ id, mode: 'offline' }));
  return (
    <Empty
      icon={Ban}
      title="No port can be exposed"
      text="This session's network mode is None. Offline allows a preview, and still no outside access."
      actions={
        <Button variant="primary" onClick={allow}>
          Switch to offline
        </Button>
      }
    />
  );
}

export function NotExposed({ port, onExpose, onBack }: { port: number; onExpose(): void; onBack?(): void }) {
  return (
    <Empty
      icon={EthernetPort}
      title={`Port ${port} is not exposed`}
      text="A port of the sandbox is reachable only once you expose it, and then from this computer alone."
      actions={
        <>
          <Button variant="primary" onClick={onExpose}>
            Expose port {port}
          </Button>
          {onBack && <Button onClick={onBack}>Go back</Button>}
        </>
      }
    />
  );
}

export function NothingYet({ session }: { session: Session }) {
  return (
    <Empty
      icon={AppWindow}
      title="Nothing to preview yet"
      text="Start a server in a terminal, and Berth offers its port. As a service it starts with the sandbox."
      actions={
        <>
          <Button onClick={() => runCommand('terminal.new')}>Open a terminal</Button>
          <Button onClick={() => editSettings(session)}>Add a service</Button>
        </>
      }
    />
  );
}

interface NotListeningProps {
  id: string;
  port: number;
  service?: Service;
  /** For a pane that has no logs of its own: goes to where they are. */
  onLogs?(): void;
}

/** Why nothing answers on a port: its service crashed, was stopped, or is not up yet. */
export function NotListening({ id, port, service, onLogs }: NotListeningProps) {
  const { data: output } = useQuery({
    ...trpc.services.tail.queryOptions({ id, service: service?.name, lines: SHOWN_LINES }),
    enabled: service !== undefined && service.state.kind !== 'stopped',
  });
  const waiting = {
    title: `Nothing is listening on port ${port}`,
    text: 'The page loads by itself when the server is up.',
  };
  if (!service)
    return (
      <Empty
        {...waiting}
        actions={<Button onClick={() => runCommand('terminal.new')}>Open a terminal</Button>}
      />
    );

  const { name, state } = service;
  const stopped = state.kind === 'stopped';
  const actions = (
    <>
      <Button
        variant={stopped || state.kind === 'exited' ? 'primary' : undefined}
        icon={stopped ? Play : RotateCw}
        onClick={() => restartService(id, name)}
      >
        {stopped ? 'Start' : 'Restart'} {name}
      </Button>
      <Button onClick={() => [showLogs(id, name), onLogs?.()]}>Show its log</Button>
    </>
  );
  if (stopped)
    return (
      <Empty icon={CircleStop} title={`${name} is stopped`} text={`${waiting.title}.`} actions={actions} />
    );
  const crash = state.kind === 'exited' && {
    danger: true,
    icon: CircleAlert,
    title: `${name} ended with exit code ${state.code}`,
  };
  return (
    <Empty {...(crash || waiting)} actions={actions}>
      {output && <Output label={`Last lines of ${name}`} text={output} />}
    </Empty>
  );
}
