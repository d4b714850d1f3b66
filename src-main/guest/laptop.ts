import { constants } from 'node:fs';
import { link, open, readFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { WORKSPACE } from './layout.ts';
import type { Io } from './op.ts';

const LOOK_EVERY_MS = 1000;
/** For cgroup v2 and v1. */
const MEMORY_EVENTS = ['/sys/fs/cgroup/memory.events', '/sys/fs/cgroup/memory/memory.oom_control'];

async function memoryKills(): Promise<number> {
  const texts = await Promise.all(MEMORY_EVENTS.map((file) => readFile(file, 'utf8').catch(() => '')));
  return Number(/^oom_kill (\d+)/m.exec(texts.join(''))?.[1] ?? 0);
}

/** Raises a file event and changes nothing. Gives whether the file is there. */
async function stir(file: string): Promise<boolean> {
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

export const laptopOps = {
  /** How many processes the kernel has ended for lack of memory since the container started. */
  'memory.kills': (_: null) => memoryKills(),

  async 'memory.watch'(_: null, io: Io) {
    for (let last = 0; ; await delay(LOOK_EVERY_MS, null, { signal: io.signal })) {
      const kills = await memoryKills();
      if (kills > last) await io.emit(kills);
      last = kills;
    }
  },

  /** Tells watchers of files that changed on the host. Their folders' watchers then find new and removed ones. */
  async 'workspace.stir'({ ways }: { ways: string[] }) {
    const files = ways.map((way) => path.join(WORKSPACE, way));
    for (const file of new Set([...files, ...files.map((each) => path.dirname(each))])) await stir(file);
  },
};
