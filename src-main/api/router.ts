import type { Events } from '../model/events.ts';
import { followOutdated } from './outdated.ts';
import type { Routers } from './routers.ts';
import { procedure, router } from './trpc.ts';

/** The one contract between Berth's process and its windows, browsers and command line. */
export const createApi = (routers: Routers, events: Events) =>
  router({
    ...routers,
    /** Tells a window which of its answers to fetch again, so that nothing polls. */
    outdated: procedure.subscription(({ signal }) => followOutdated(events, signal)),
  });

export type Api = ReturnType<typeof createApi>;
