import { useQuery } from '@tanstack/react-query';
import { RotateCcw } from 'lucide-react';
import { api, type Session, trpc } from '../api/client.ts';
import { Dialog, openDialog } from '../ui/Dialog.tsx';

function RestartDialog({ id }: { id: string }) {
  return (
    <Dialog
      title="Restart the sandbox?"
      description="Its container is removed. Start preview, or a message, makes a new one as setup left it, with no network needed."
      action={{ label: 'Restart sandbox', danger: true, run: () => api.sandbox.restart.mutate({ id }) }}
    >
      <dl className="facts">
        <dt>Lost</dt>
        <dd>Running processes, terminals, and whatever was installed or written outside the workspace.</dd>
        <dt>Kept</dt>
        <dd>The workspace with its uncommitted work and packages, and the chat.</dd>
      </dl>
    </Dialog>
  );
}

export function useRestartAction({ id, status, prepared }: Session) {
  const { data: turnRuns } = useQuery(trpc.awake.turnRuns.queryOptions({ id }));
  return {
    id: 'sandbox.restart',
    icon: RotateCcw,
    disabled: status !== 'active' || !prepared || turnRuns === true,
    run: () => openDialog(<RestartDialog id={id} />),
  };
}
