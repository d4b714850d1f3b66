import { initial } from './migrations/001-initial.ts';
import { preview } from './migrations/002-preview.ts';
import { files } from './migrations/003-files.ts';
import { agent } from './migrations/004-agent.ts';
import { projects } from './migrations/005-projects.ts';

import { checkpoints } from './migrations/006-checkpoints.ts';
import { waysMigration } from './migrations/007-ways.ts';
import { drafts } from './migrations/008-drafts.ts';

/** Entry N takes the database from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  initial,
  preview,
  files,
  agent,
  projects,
  checkpoints,
  waysMigration,
  drafts,
];
