import { z } from 'zod';
import { router, sessionProcedure } from '../trpc.ts';

/** In one answer. `/api/logs` streams any number. */
const MAX_LINES = 20_000;

const name = z.string().min(1).max(60);
const lines = z.int().min(1).max(MAX_LINES);
const serviceProcedure = sessionProcedure.input(z.object({ name }));

export const servicesRouter = router({
  list: sessionProcedure.query(({ ctx, input }) => ctx.bench.services.list(input.id)),
  /** Also starts one that is not running. */
  restart: serviceProcedure.mutation(async ({ ctx, input }) => {
    await ctx.sandbox.wake();
    await ctx.bench.services.start(input.id, input.name);
  }),
  stop: serviceProcedure.mutation(async ({ ctx, input }) => {
    if (ctx.sandbox.state.kind === 'paused') await ctx.sandbox.wake();
    await ctx.bench.services.stop(input.id, input.name);
  }),
  /** Whatever has logged something. */
  sources: sessionProcedure.query(({ ctx, input }) => ctx.bench.logs.sources(input.id)),
  /** The last lines of a service's output or, with no service, of setup's. Its topic announces every new line. */
  tail: sessionProcedure
    .input(z.object({ service: name.optional(), lines }))
    .query(async ({ ctx, input }) => {
      const found = await ctx.bench.logs.read(input.id, {
        source: input.service ?? 'setup',
        lines: input.lines,
      });
      return found.map(({ text }) => `${text}\n`).join('');
    }),
  entries: sessionProcedure
    .input(
      z.object({
        source: name.optional(),
        after: z.number().optional(),
        before: z.number().optional(),
        lines,
      }),
    )
    .query(({ ctx, input }) => ctx.bench.logs.entries(input.id, input)),
});
