import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { holderOps } from './holders.ts';
import type { Io } from './op.ts';
import { relayOps } from './relay.ts';
import { restoreOps } from './restore.ts';
import { snapshotOps } from './snapshot.ts';

export const agentOps = {
  ...snapshotOps,
  ...restoreOps,
  ...holderOps,
  ...relayOps,

  /** Puts a copy of an attachment where commands can use it. */
  async 'attachment.place'({ file }: { file: string }, io: Io) {
    await mkdir(path.dirname(file), { recursive: true });
    await rm(file, { force: true });
    await writeFile(file, io.body, { mode: 0o444 });
  },
};
