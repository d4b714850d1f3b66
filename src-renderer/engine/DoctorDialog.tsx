import { useQuery } from '@tanstack/react-query';
import { CircleCheck, RefreshCw } from 'lucide-react';
import { trpc } from '../api/client.ts';
import { Button, Spinner } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { ProblemNotice } from '../ui/states.tsx';

export function DoctorDialog() {
  const { data: checks, isFetching, refetch } = useQuery({ ...trpc.app.doctor.queryOptions(), gcTime: 0 });
  return (
    <Dialog
      title="Check Podman"
      aside={
        <Button icon={RefreshCw} disabled={isFetching} onClick={() => refetch()}>
          Check again
        </Button>
      }
    >
      {isFetching ? (
        <p className="row muted">
          <Spinner /> Starting a test container
        </p>
      ) : (
        checks?.map((check) =>
          'problem' in check ? (
            <ProblemNotice key={check.name} problem={check.problem} />
          ) : (
            <p key={check.name} className="row">
              <CircleCheck color="var(--success)" aria-label="Passed" />
              {check.name}
              <span className="muted">{check.found}</span>
            </p>
          ),
        )
      )}
    </Dialog>
  );
}
