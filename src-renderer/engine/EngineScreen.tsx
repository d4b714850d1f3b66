import { useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import { useRef } from 'react';
import { problemOf, trpc } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { ProblemState } from '../ui/states.tsx';

/** Shown in place of everything else while Podman is missing or broken. */
export function EngineScreen() {
  const { error, isFetching, refetch } = useQuery({ ...trpc.app.engine.queryOptions(), retryOnMount: false });
  const last = useRef(error);
  last.current = error ?? last.current;
  return (
    <ProblemState
      problem={problemOf(last.current)}
      actions={
        <Button variant="primary" icon={RefreshCw} busy={isFetching} onClick={() => refetch()}>
          Check again
        </Button>
      }
    />
  );
}
