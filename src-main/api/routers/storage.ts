import { emptyDeleted } from '../../deletion/deleted.ts';
import { freeStorage } from '../../storage/free.ts';
import { measureStorage } from '../../storage/measure.ts';
import { procedure, router } from '../trpc.ts';

export const storageRouter = router({
  measure: procedure.query(({ ctx }) => measureStorage(ctx.bench)),
  free: procedure.mutation(({ ctx }) => freeStorage(ctx.bench)),
  emptyDeleted: procedure.mutation(({ ctx }) => emptyDeleted(ctx.bench, () => true)),
});
