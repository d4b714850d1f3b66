import { constants } from 'node:fs';
import { link, open } from 'node:fs/promises';
import path from 'node:path';
import { inWorkspace } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';

/** Raises a file event and changes nothing. Gives whether the file is there. */
async function raiseEvent(file: string): Promise<boolean> {
  // A shared folder remembers for a while which file a name leads to, and many editors save by replacing the file.
  // A try to create that name makes the kernel ask the host again. This one always fails, as it crosses devices.
  await link('/dev/null', file).catch(() => {});
  try {
    await using handle = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    await handle.chmod((await handle.stat()).mode);
    return true;
  } catch {
    return false;
  }
}

export const fileEventHandlers = {
  async 'files.raiseEvents'({ paths }) {
    const files = paths.map(inWorkspace);
    for (const file of new Set([...files, ...files.map((each) => path.dirname(each))]))
      await raiseEvent(file);
  },
} satisfies Partial<Handlers>;
