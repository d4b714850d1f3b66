import { z } from 'zod';
import { listFolder } from '../../files/files.ts';
import { router, sessionProcedure } from '../trpc.ts';

export const filesRouter = router({
  list: sessionProcedure
    .input(z.object({ path: z.string() }))
    .query(({ ctx, input }) => listFolder(ctx.sandbox.handle, input.path)),

  find: sessionProcedure
    .input(z.object({ query: z.string().max(1000) }))
    .query(({ ctx, input }) => ctx.bench.fileIndex.find(ctx.sandbox.handle, input.query)),
});
