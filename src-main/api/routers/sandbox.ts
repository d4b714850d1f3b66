import { on } from 'node:events';
import { z } from 'zod';
import { createMissingMachine, missingMachine } from '../../engine/newMachine.ts';
import { lastGoodOffer } from '../../offline/lastGood.ts';
import { MAX_ONLINE_MINUTES } from '../../offline/timed.ts';
import { giveCopiesToSetup, withheldFromFailedSetup } from '../../sandbox/copies.ts';
import { TROUBLE_KINDS } from '../../sandbox/troubles.ts';
import { usageOf } from '../../sandbox/usage.ts';
import { NETWORK_MODES, portSchema } from '../../sessions/settings.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

const MINUTES_RULE = `The time is a number of minutes, at most ${MAX_ONLINE_MINUTES}.`;

export const sandboxRouter = router({
  start: sessionProcedure
    .input(z.object({ skipSetup: z.boolean().optional(), lastGood: z.boolean().optional() }))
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
    .mutation(async ({ ctx, input }) => {
      await ctx.sandbox.configure({ network: input.mode });
      if (ctx.bench.sessions.get(input.id).onlineUntil) await ctx.sandbox.connectFor(0);
    }),
  /** Connects an offline session for a while, and starts again the services that ended for lack of network. */
  goOnline: sessionProcedure
    .input(
      z.object({
        minutes: z.number(MINUTES_RULE).positive(MINUTES_RULE).max(MAX_ONLINE_MINUTES, MINUTES_RULE),
      }),
    )
    .mutation(async ({ ctx: { bench, sandbox }, input: { id, minutes } }) => {
      const waiting = sandbox.troubles.all.filter(({ service }) => service).map(({ source }) => source);
      await bench.timedOnline.begin(id, minutes);
      await sandbox.wake();
      for (const { name, state } of bench.services.list(id))
        if (waiting.includes(name) && state.kind === 'exited') await bench.services.start(id, name);
    }),
  troubles: sessionProcedure.query(({ ctx }) => ctx.sandbox.troubles.all),
  dismiss: sessionProcedure
    .input(z.object({ kind: z.enum(TROUBLE_KINDS) }))
    .mutation(({ ctx, input }) => ctx.sandbox.troubles.clear(input.kind)),
  migrate: sessionProcedure.mutation(async ({ ctx }) => {
    await ctx.sandbox.wake();
    await ctx.sandbox.migrate();
  }),
  lastGood: sessionProcedure.query(({ ctx, input }) => lastGoodOffer(ctx.bench, input.id)),
  /** The ignored files that a failed setup did not have, and that it can be tried again with. */
  withheld: sessionProcedure.query(({ ctx, input }) =>
    withheldFromFailedSetup(ctx.bench.sessions.get(input.id)),
  ),
  /** Lets this session's setup see them from now on. A rebuild has to follow. */
  giveCopiesToSetup: sessionProcedure.mutation(({ ctx, input }) =>
    giveCopiesToSetup(ctx.bench.sessions, input.id),
  ),
  claimPort: sessionProcedure
    .input(z.object({ port: portSchema, take: z.boolean().optional() }))
    .mutation(({ ctx, input }) => ctx.bench.localPorts.claim(input.id, input.port, input.take)),
  releasePort: sessionProcedure
    .input(z.object({ port: portSchema }))
    .mutation(({ ctx, input }) => ctx.bench.localPorts.release(input.id, input.port)),
  /** The machine that Berth would create, or `null` where none is missing. */
  machinePlan: procedure.query(() => missingMachine()),
  createMachine: procedure.mutation(() => createMissingMachine()),
});
