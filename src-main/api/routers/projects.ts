import { z } from 'zod';
import { completeFolder } from '../../projects/folders.ts';
import { inspectProject } from '../../projects/project.ts';
import { ensureSample } from '../../projects/sample.ts';
import { newSessionSchema } from '../../sessions/create.ts';
import type { OfflinePreparer } from '../../sessions/prepareOffline.ts';
import type { Home } from '../../store/home.ts';
import type { ProjectStore } from '../../store/projects.ts';
import { procedure, router } from '../trpc.ts';

const folderProcedure = procedure.input(z.object({ folder: z.string().max(4096) }));

interface Needs {
  home: Home;
  projects: ProjectStore;
  offline: OfflinePreparer;
}

export const projectsRouter = ({ home, projects, offline }: Needs) =>
  router({
    recent: procedure.query(() => projects.recent(6)),
    complete: folderProcedure.query(({ input }) => completeFolder(input.folder)),
    inspect: folderProcedure.query(({ input }) => inspectProject(home, projects, input.folder)),
    /** Yields what it is doing, and last what it proved. Unsubscribing cancels it. */
    prepareOffline: folderProcedure
      .input(newSessionSchema.pick({ approval: true, yes: true, overrides: true }))
      .subscription(({ input, signal }) => offline.prepare(input, signal)),
    forgetOffline: folderProcedure.mutation(({ input }) => offline.forget(input.folder)),
    sample: procedure.mutation(() => ensureSample(home, projects)),
  });
