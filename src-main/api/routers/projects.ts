import { z } from 'zod';
import { forgetOffline, prepareOffline } from '../../offline/prepare.ts';
import { newSessionSchema } from '../../sessions/create.ts';
import { completeFolder } from '../../sessions/folders.ts';
import { inspectProject } from '../../sessions/project.ts';
import { ensureSample } from '../../sessions/sample.ts';
import { procedure, router } from '../trpc.ts';

const folderProcedure = procedure.input(z.object({ folder: z.string().max(4096) }));

export const projectsRouter = router({
  recent: procedure.query(({ ctx }) => ctx.bench.projects.recent(6)),
  complete: folderProcedure.query(({ input }) => completeFolder(input.folder)),
  inspect: folderProcedure.query(({ ctx, input }) =>
    inspectProject(ctx.bench.home, ctx.bench.projects, input.folder),
  ),
  /** Yields what it is doing, and last what it proved. Unsubscribing cancels it. */
  prepareOffline: folderProcedure
    .input(newSessionSchema.pick({ approval: true, yes: true, overrides: true }))
    .subscription(({ ctx, input, signal }) => prepareOffline(ctx.bench, input, signal)),
  forgetOffline: folderProcedure.mutation(({ ctx, input }) => forgetOffline(ctx.bench, input.folder)),
  sample: procedure.mutation(({ ctx }) => ensureSample(ctx.bench.home, ctx.bench.projects)),
});
