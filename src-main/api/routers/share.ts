import { z } from 'zod';
import { router, sessionProcedure } from '../trpc.ts';

export const shareRouter = router({
  get: sessionProcedure.query(({ ctx, input }) => ctx.shares.describe(input.id)),
  create: sessionProcedure
    .input(z.object({ listen: z.string().max(100).optional() }))
    .mutation(({ ctx, input }) => ctx.shares.create(input.id, input.listen)),
  revoke: sessionProcedure.mutation(({ ctx, input }) => ctx.shares.revoke(input.id)),
});
