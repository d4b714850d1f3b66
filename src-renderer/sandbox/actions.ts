import { api, problemOf } from '../api/client.ts';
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

const ONLINE_MINUTES = 10;
export const GO_ONLINE = `Go online for ${ONLINE_MINUTES} minutes`;

export const goOnline = (id: string) => api.sandbox.goOnline.mutate({ id, minutes: ONLINE_MINUTES });
