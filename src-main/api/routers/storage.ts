import { freeStorage } from '../../storage/free.ts';
import { measureStorage } from '../../storage/measure.ts';
import { procedure, router } from '../trpc.ts';

export const storageRouter = router({
  measure: procedure.query(({ ctx }) => measureStorage(ctx.bench)),
  free: procedure.mutation(({ ctx }) => freeStorage(ctx.bench)),
});
