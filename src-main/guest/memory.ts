import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { Handlers } from './operation.ts';

const LOOK_EVERY_MS = 1000;
/** For cgroup v2 and v1. */
const MEMORY_EVENTS = ['/sys/fs/cgroup/memory.events', '/sys/fs/cgroup/memory/memory.oom_control'];

async function memoryKills(): Promise<number> {
  const texts = await Promise.all(MEMORY_EVENTS.map((file) => readFile(file, 'utf8').catch(() => '')));
  return Number(/^oom_kill (\d+)/m.exec(texts.join(''))?.[1] ?? 0);
}

export const memoryHandlers = {
  'memory.kills': () => memoryKills(),

  async 'memory.watch'(_, io) {
    for (let last = 0; ; await delay(LOOK_EVERY_MS, null, { signal: io.signal })) {
      const kills = await memoryKills();
      if (kills > last) await io.emit(kills);
      last = kills;
    }
  },
} satisfies Partial<Handlers>;
