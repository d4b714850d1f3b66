import type { agentRouter } from './routers/agent.ts';
import type { appRouter } from './routers/app.ts';
import type { awakeRouter } from './routers/awake.ts';
import type { checkpointsRouter } from './routers/checkpoints.ts';
import type { filesRouter } from './routers/files.ts';
import type { gitRouter } from './routers/git.ts';
import type { previewRouter } from './routers/preview.ts';
import type { projectsRouter } from './routers/projects.ts';
import type { sandboxRouter } from './routers/sandbox.ts';
import type { servicesRouter } from './routers/services.ts';
import type { sessionsRouter } from './routers/sessions.ts';
import type { settingsRouter } from './routers/settings.ts';
import type { shareRouter } from './routers/share.ts';
import type { storageRouter } from './routers/storage.ts';
import type { terminalRouter } from './routers/terminal.ts';
import type { waysRouter } from './routers/ways.ts';

/** Each feature's part of the API, by the name that clients call it by. */
export interface Routers {
  app: ReturnType<typeof appRouter>;
  projects: ReturnType<typeof projectsRouter>;
  sessions: ReturnType<typeof sessionsRouter>;
  sandbox: ReturnType<typeof sandboxRouter>;
  awake: ReturnType<typeof awakeRouter>;
  settings: ReturnType<typeof settingsRouter>;
  storage: ReturnType<typeof storageRouter>;
  share: ReturnType<typeof shareRouter>;
  files: ReturnType<typeof filesRouter>;
  git: ReturnType<typeof gitRouter>;
  agent: ReturnType<typeof agentRouter>;
  checkpoints: ReturnType<typeof checkpointsRouter>;
  ways: ReturnType<typeof waysRouter>;
  terminal: ReturnType<typeof terminalRouter>;
  services: ReturnType<typeof servicesRouter>;
  preview: ReturnType<typeof previewRouter>;
}
