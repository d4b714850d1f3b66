import { useMutation, useQuery } from '@tanstack/react-query';
import { Globe, X } from 'lucide-react';
import type { ComponentProps } from 'react';
import type { Trouble } from '../../src-main/sandbox/troubles.ts';
import { api, type Session, trpc } from '../api/client.ts';
import { GO_ONLINE, goOnline } from '../network/goOnline.ts';
import { editSettings } from '../sessions/actions.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Output } from '../ui/Output.tsx';
import { Notice } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { startSandbox } from './actions.ts';

const SHOWN_LOG_LINES = 200;

/** What went wrong in a running sandbox, each with its remedy. A terminal's own is shown above it, if it is open. */
export function Troubles({ session, where }: { session: Session; where(trouble: Trouble): boolean }) {
  const { id } = session;
  const { data = [] } = useQuery(trpc.sandbox.troubles.queryOptions({ id }));
  const up = session.state === 'ready' || session.state === 'paused';
  // Where Podman cannot pause, a full disk stops the sandbox.
  const all = data.filter(where).filter(({ kind }) => up || (kind === 'disk' && session.state === 'stopped'));
  // One remedy serves all of a kind.
  const shown = all.filter(({ kind }, index) => all.findIndex((each) => each.kind === kind) === index);
  return shown.map((trouble) => (
    <Notice
      key={trouble.kind}
      flush
      tone="warning"
      actions={
        <>
          <Remedies session={session} trouble={trouble} />
          <IconButton
            small
            icon={X}
            label="Dismiss"
            onClick={() => attempt(() => api.sandbox.dismiss.mutate({ id, kind: trouble.kind }))}
          />
        </>
      }
    >
      {trouble.message}
      {trouble.kind === 'memory' && ' Raise Memory in the settings.'}
    </Notice>
  ));
}

function Remedy({ run, ...rest }: { run(): unknown } & ComponentProps<typeof Button>) {
  const { mutate, isPending } = useMutation({ mutationFn: () => attempt(run) });
  return <Button small busy={isPending} onClick={() => mutate()} {...rest} />;
}

function Remedies({ session, trouble: { kind, source } }: { session: Session; trouble: Trouble }) {
  const { id } = session;
  if (kind === 'network')
    return (
      <Remedy icon={Globe} run={() => goOnline(id)}>
        {GO_ONLINE}
      </Remedy>
    );
  if (kind === 'data') return null;
  if (kind === 'disk') return <Remedy run={() => startSandbox(id)}>Resume</Remedy>;
  if (kind === 'memory') return <Remedy run={() => void editSettings(session)}>Edit settings</Remedy>;
  const restart = () => api.sandbox.stop.mutate({ id }).then(() => api.sandbox.start.mutate({ id }));
  return (
    <>
      <Remedy run={() => void openDialog(<LogDialog id={id} source={source} />)}>Show output</Remedy>
      {kind === 'migrate' ? (
        <Remedy run={() => api.sandbox.migrate.mutate({ id })}>Run again</Remedy>
      ) : (
        <Remedy run={restart}>Stop and start the sandbox</Remedy>
      )}
    </>
  );
}

function LogDialog({ id, source }: { id: string; source: string }) {
  const { data = '' } = useQuery(
    trpc.services.tail.queryOptions({ id, service: source, lines: SHOWN_LOG_LINES }),
  );
  return (
    <Dialog wide title={`Output of ${source}`}>
      <Output text={data} />
    </Dialog>
  );
}
