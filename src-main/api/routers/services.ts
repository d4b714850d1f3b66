import { z } from 'zod';
import { router, sessionProcedure } from '../trpc.ts';

export const servicesRouter = router({
  list: sessionProcedure.query(({ ctx, input }) => ctx.bench.services.list(input.id)),
  restart: sessionProcedure
    .input(z.object({ name: z.string() }))
    .mutation(({ ctx, input }) => ctx.bench.services.start(input.id, input.name)),
  /** The last lines of a service's output or, with no service, of setup's. */
  tail: sessionProcedure
    .input(
      z.object({
        service: z
          .string()
          .regex(/^[\w.-]+$/)
          .optional(),
        lines: z.int().min(1).max(2000),
      }),
    )
    .query(({ ctx, input }) =>
      ctx.bench.logs.tail(input.id, input.service ? `service-${input.service}` : 'setup', input.lines),
    ),
});
