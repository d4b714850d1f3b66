import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Handlers } from './operation.ts';

export const attachmentHandlers = {
  async 'attachment.place'({ file }, io) {
    await mkdir(path.dirname(file), { recursive: true });
    await rm(file, { force: true });
    await writeFile(file, io.body, { mode: 0o444 });
  },
} satisfies Partial<Handlers>;
