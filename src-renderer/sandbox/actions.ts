import { api, problemOf } from '../api/client.ts';
import { attempt } from '../ui/toasts.tsx';

/** Any other failure becomes the sandbox's state, which the pane shows. */
const REFUSALS = ['conflict', 'not-found'];

export const startSandbox = (id: string, skipSetup = false): Promise<void> =>
  attempt(() =>
    api.sandbox.start.mutate({ id, skipSetup }).catch((error) => {
      if (REFUSALS.includes(problemOf(error).code)) throw error;
    }),
  );
