import { z } from 'zod';
import { consentSchema } from '../../checkpoints/inPlace.ts';
import { kindSchema, waysSchema } from '../../ways/comparison.ts';
import { router, sessionProcedure } from '../trpc.ts';

const comparisonProcedure = sessionProcedure.input(z.object({ kind: kindSchema }));
const wayProcedure = sessionProcedure.input(z.object({ way: z.string() }));

export const waysRouter = router({
  get: comparisonProcedure.query(({ ctx, input }) => ctx.bench.ways.get(input.id, input.kind)),
  diff: comparisonProcedure
    .input(z.object({ from: z.string(), to: z.string() }))
    .query(({ ctx, input }) => ctx.bench.ways.diff(input.id, input.kind, input.from, input.to)),
  wake: comparisonProcedure.mutation(({ ctx, input }) => ctx.bench.ways.wake(input.id, input.kind)),
  discard: comparisonProcedure.mutation(({ ctx, input }) => ctx.bench.ways.discard(input.id, input.kind)),

  start: sessionProcedure
    .input(waysSchema)
    .mutation(({ ctx, input: { id, ...message } }) => ctx.bench.ways.start(id, message)),
  showBefore: sessionProcedure
    .input(z.object({ checkpoint: z.string() }))
    .mutation(({ ctx, input }) => ctx.bench.ways.showBefore(input.id, input.checkpoint)),

  retry: wayProcedure.mutation(({ ctx, input }) => ctx.bench.ways.retry(input.id, input.way)),
  stop: wayProcedure.mutation(({ ctx, input }) => ctx.bench.ways.stop(input.id, input.way)),
  checkAgain: wayProcedure.mutation(({ ctx, input }) => ctx.bench.ways.checkAgain(input.id, input.way)),
  /** The user's own files that keeping a way would change. */
  affected: wayProcedure.query(({ ctx, input }) => ctx.bench.ways.affected(input.id, input.way)),
  keep: wayProcedure
    .input(consentSchema)
    .mutation(({ ctx, input }) => ctx.bench.ways.keep(input.id, input.way, input)),
});
