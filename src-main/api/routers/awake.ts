import { z } from 'zod';
import { heldBy, noteViewerInput, watchAsWindow } from '../../awake/viewer.ts';
import type { AppSettings } from '../../store/appSettings.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { router, sessionProcedure } from '../trpc.ts';

const viewerProcedure = sessionProcedure.input(z.object({ viewer: z.uuid() }));

interface Needs {
  sessions: SessionStore;
  appSettings: AppSettings;
}

export const awakeRouter = ({ sessions, appSettings }: Needs) =>
  router({
    view: viewerProcedure.subscription(({ ctx, input, signal }) =>
      watchAsWindow(ctx.sandbox.holds, appSettings, input.viewer, signal),
    ),
    input: viewerProcedure.mutation(({ ctx, input }) => noteViewerInput(ctx.sandbox.holds, input.viewer)),
    /** Sent before a subscription ends. One that ends without it was closed. */
    turnAway: viewerProcedure.mutation(({ ctx, input }) =>
      ctx.sandbox.holds.note({ type: 'turned-away', viewer: input.viewer }),
    ),
    /** The kinds of hold that it has now. */
    heldBy: sessionProcedure.query(({ ctx }) => heldBy(ctx.sandbox, appSettings)),
    turnRuns: sessionProcedure.query(({ ctx }) => ctx.sandbox.holds.state.turns > 0),
    pin: sessionProcedure.input(z.object({ pinned: z.boolean() })).mutation(({ input }) => {
      sessions.update(input.id, { pinned: input.pinned });
    }),
  });
