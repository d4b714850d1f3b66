import type { Deletion } from '../../deletion/deletion.ts';
import type { Storage } from '../../storage/storage.ts';
import { procedure, router } from '../trpc.ts';

interface Needs {
  storage: Storage;
  deletion: Deletion;
}

export const storageRouter = ({ storage, deletion }: Needs) =>
  router({
    measure: procedure.query(() => storage.measure()),
    free: procedure.mutation(() => storage.free()),
    emptyDeleted: procedure.mutation(() => deletion.emptyDeleted(() => true)),
  });
