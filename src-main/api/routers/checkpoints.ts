import { z } from 'zod';
import type { Checkpoints } from '../../checkpoints/checkpoints.ts';
import { consentSchema } from '../../checkpoints/inPlace.ts';
import { RETENTION } from '../../checkpoints/retention.ts';
import { nameSchema } from '../../model/session.ts';
import type { SessionViews } from '../../sessions/view.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

interface Needs {
  checkpoints: Checkpoints;
  views: SessionViews;
}

export const checkpointsRouter = ({ checkpoints, views }: Needs) =>
  router({
    list: sessionProcedure.query(({ input }) => checkpoints.list(input.id)),
    retention: procedure.query(() => RETENTION),
    take: sessionProcedure
      .input(z.object({ label: nameSchema.optional() }))
      .mutation(({ input }) => checkpoints.take(input.id, input.label)),
    /** The user's own files that a rewind would change. It reads the folder, so windows do not keep its answer. */
    affected: sessionProcedure
      .input(z.object({ checkpoint: z.string() }))
      .mutation(({ input }) => checkpoints.affected(input.id, input.checkpoint)),
    /** Gives the checkpoint that undoes it. */
    rewind: sessionProcedure
      .input(consentSchema.extend({ checkpoint: z.string() }))
      .mutation(({ input }) => checkpoints.rewind(input.id, input.checkpoint, input)),
    adopt: sessionProcedure
      .input(consentSchema.extend({ from: z.string() }))
      .mutation(({ input }) => checkpoints.adopt(input.id, input.from, input)),
    fork: sessionProcedure
      .input(
        z
          .object({ checkpoint: z.string(), name: nameSchema, start: z.boolean(), hidden: z.boolean() })
          .partial(),
      )
      .mutation(async ({ input }) => views.of(await checkpoints.fork(input.id, input))),
  });
