import { useMutation, useQuery } from '@tanstack/react-query';
import { Cpu, RefreshCw } from 'lucide-react';
import { useRef } from 'react';
import { api, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Button } from '../ui/Button.tsx';
import { Empty, ProblemNotice, ProblemState } from '../ui/states.tsx';

/** Shown in place of everything else while Podman is missing or broken. */
export function EngineScreen() {
  const { error, isFetching, refetch } = useQuery({ ...trpc.app.engine.queryOptions(), retryOnMount: false });
  const { data: plan, refetch: planAgain } = useQuery(trpc.sandbox.machinePlan.queryOptions());
  const check = () => refetch().then(() => planAgain());
  const create = useMutation({ mutationFn: () => api.sandbox.createMachine.mutate().then(check) });
  const last = useRef(error);
  last.current = error ?? last.current;
  if (create.isPending)
    return (
      <Empty
        title="Creating the Podman machine…"
        text="Its image is a download, so this takes a few minutes."
      />
    );
  if (plan) {
    return (
      <Empty
        icon={Cpu}
        title="Podman needs a machine to run containers in"
        text={`Berth can create one with ${plan.description}.`}
        actions={
          <Button variant="primary" onClick={() => create.mutate()}>
            Create the machine
          </Button>
        }
      >
        {create.error && <ProblemNotice problem={problemOf(create.error)} />}
      </Empty>
    );
  }
  return (
    <ProblemState
      problem={problemOf(last.current)}
      actions={
        <Button variant="primary" icon={RefreshCw} busy={isFetching} onClick={check}>
          Check again
        </Button>
      }
    />
  );
}
