import { z } from 'zod';
import type { Shares } from '../../share/shares.ts';
import { router, sessionProcedure } from '../trpc.ts';

interface Needs {
  shares: Shares;
}

export const shareRouter = ({ shares }: Needs) =>
  router({
    get: sessionProcedure.query(({ input }) => shares.describe(input.id)),
    create: sessionProcedure
      .input(z.object({ listen: z.string().max(100).optional() }))
      .mutation(({ input }) => shares.create(input.id, input.listen)),
    revoke: sessionProcedure.mutation(({ input }) => shares.revoke(input.id)),
  });
