import { z } from 'zod';
import { consentSchema } from '../../checkpoints/inPlace.ts';
import { RETENTION } from '../../checkpoints/retention.ts';
import { nameSchema } from '../../sessions/create.ts';
import { viewOf } from '../../sessions/view.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

export const checkpointsRouter = router({
  list: sessionProcedure.query(({ ctx, input }) => ctx.bench.checkpoints.list(input.id)),
  retention: procedure.query(() => RETENTION),
  take: sessionProcedure
    .input(z.object({ label: nameSchema.optional() }))
    .mutation(({ ctx, input }) => ctx.bench.checkpoints.take(input.id, input.label)),
  /** The user's own files that a rewind would change. It reads the folder, so windows do not keep its answer. */
  affected: sessionProcedure
    .input(z.object({ checkpoint: z.string() }))
    .mutation(({ ctx, input }) => ctx.bench.checkpoints.affected(input.id, input.checkpoint)),
  /** Gives the checkpoint that undoes it. */
  rewind: sessionProcedure
    .input(consentSchema.extend({ checkpoint: z.string() }))
    .mutation(({ ctx, input }) => ctx.bench.checkpoints.rewind(input.id, input.checkpoint, input)),
  adopt: sessionProcedure
    .input(consentSchema.extend({ from: z.string() }))
    .mutation(({ ctx, input }) => ctx.bench.checkpoints.adopt(input.id, input.from, input)),
  fork: sessionProcedure
    .input(
      z
        .object({ checkpoint: z.string(), name: nameSchema, start: z.boolean(), hidden: z.boolean() })
        .partial(),
    )
    .mutation(async ({ ctx, input }) => viewOf(ctx.bench, await ctx.bench.checkpoints.fork(input.id, input))),
});
