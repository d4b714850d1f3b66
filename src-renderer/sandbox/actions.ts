import { api } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { attempt } from '../ui/toasts.tsx';

/** Any other failure becomes the sandbox's state, which the pane shows. */
const REFUSALS = ['conflict', 'not-found'];

export const startSandbox = (
  id: string,
  shortcuts: { skipSetup?: boolean; lastGood?: boolean } = {},
): Promise<void> =>
  attempt(() =>
    api.sandbox.start.mutate({ id, ...shortcuts }).catch((error) => {
      if (REFUSALS.includes(problemOf(error).code)) throw error;
    }),
  );
