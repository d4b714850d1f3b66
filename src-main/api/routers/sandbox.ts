import { on } from 'node:events';
import { z } from 'zod';
import { usageOf } from '../../sandbox/usage.ts';
import { NETWORK_MODES } from '../../sessions/settings.ts';
import { router, sessionProcedure } from '../trpc.ts';

export const sandboxRouter = router({
  start: sessionProcedure
    .input(z.object({ skipSetup: z.boolean().optional() }))
    .mutation(({ ctx, input }) => ctx.sandbox.start(input)),
  stop: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.stop(true)),
  pause: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.pause()),
  restart: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.discard()),
  usage: sessionProcedure.query(({ ctx, input }) => usageOf(ctx.bench, input.id)),
  cancel: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.cancel()),
  /** Returns when every change asked for so far has ended. */
  settled: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.settled()),
  /** Steps and setup output, as they happen. */
  progress: sessionProcedure.subscription(async function* ({ ctx, input, signal }) {
    for await (const [id, text] of on(ctx.bench.sandboxes, 'setupOutput', { signal }))
      if (id === input.id) yield text as string;
  }),
  setNetwork: sessionProcedure
    .input(z.object({ mode: z.enum(NETWORK_MODES, 'The network mode is offline, online or none.') }))
    .mutation(({ ctx, input }) => ctx.sandbox.configure({ network: input.mode })),
});
