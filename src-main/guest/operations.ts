import { attachmentHandlers } from './attachments.ts';
import { companionHandlers } from './companions.ts';
import { databaseHandlers } from './databases.ts';
import { diskHandlers } from './disk.ts';
import { entryHandlers } from './entries.ts';
import { fileEventHandlers } from './fileEvents.ts';
import { fileHandlers } from './files.ts';
import { fingerprintHandlers } from './fingerprints.ts';
import { listenHandlers } from './listen.ts';
import { memoryHandlers } from './memory.ts';
import { openFileHandlers } from './openFiles.ts';
import type { Handlers } from './operation.ts';
import { portHandlers } from './ports.ts';
import { restoreHandlers } from './restore.ts';
import { runHandlers } from './run.ts';
import { serviceHandlers } from './services.ts';
import { setupHandlers } from './setup.ts';
import { shareHandlers } from './share.ts';
import { snapshotHandlers } from './snapshot.ts';
import { suspendHandlers } from './suspend.ts';
import { terminalHandlers } from './terminal.ts';
import { trashHandlers } from './trash.ts';
import { walkHandlers } from './walk.ts';
import { watchHandlers } from './watch.ts';

export const HANDLERS: Handlers = {
  ...attachmentHandlers,
  ...companionHandlers,
  ...databaseHandlers,
  ...diskHandlers,
  ...entryHandlers,
  ...fileEventHandlers,
  ...fileHandlers,
  ...fingerprintHandlers,
  ...listenHandlers,
  ...memoryHandlers,
  ...openFileHandlers,
  ...portHandlers,
  ...restoreHandlers,
  ...runHandlers,
  ...serviceHandlers,
  ...setupHandlers,
  ...shareHandlers,
  ...snapshotHandlers,
  ...suspendHandlers,
  ...terminalHandlers,
  ...trashHandlers,
  ...walkHandlers,
  ...watchHandlers,
};
