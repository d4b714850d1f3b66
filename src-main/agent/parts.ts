import type { Artifacts } from '../artifacts/artifacts.ts';
import type { Ledger } from '../checkpoints/ledger.ts';
import type { Recorder } from '../checkpoints/recorder.ts';
import type { Snapshots } from '../checkpoints/snapshots.ts';
import type { Tools } from '../workbench.ts';
import type { Attachments } from './attachments.ts';
import type { Chat } from './chat.ts';
import type { Models } from './settings.ts';

/** What turns are made with. */
export interface Parts extends Tools {
  chat: Chat;
  models: Models;
  snapshots: Snapshots;
  recorder: Recorder;
  ledger: Ledger;
  artifacts: Artifacts;
  attachments: Attachments;
}
