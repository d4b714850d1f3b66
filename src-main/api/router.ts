import { agentRouter } from './routers/agent.ts';
import { appRouter } from './routers/app.ts';
import { awakeRouter } from './routers/awake.ts';
import { checkpointsRouter } from './routers/checkpoints.ts';
import { filesRouter } from './routers/files.ts';
import { gitRouter } from './routers/git.ts';
import { previewRouter } from './routers/preview.ts';
import { projectsRouter } from './routers/projects.ts';
import { sandboxRouter } from './routers/sandbox.ts';
import { servicesRouter } from './routers/services.ts';
import { sessionsRouter } from './routers/sessions.ts';
import { settingsRouter } from './routers/settings.ts';
import { shareRouter } from './routers/share.ts';
import { storageRouter } from './routers/storage.ts';
import { terminalRouter } from './routers/terminal.ts';
import { waysRouter } from './routers/ways.ts';
import { router } from './trpc.ts';

/** The one contract between Berth's process and its windows, browsers and command line. */
export const apiRouter = router({
  app: appRouter,
  projects: projectsRouter,
  sessions: sessionsRouter,
  sandbox: sandboxRouter,
  awake: awakeRouter,
  settings: settingsRouter,
  storage: storageRouter,
  share: shareRouter,
  files: filesRouter,
  git: gitRouter,
  agent: agentRouter,
  checkpoints: checkpointsRouter,
  ways: waysRouter,
  terminal: terminalRouter,
  services: servicesRouter,
  preview: previewRouter,
});

export type Api = typeof apiRouter;
