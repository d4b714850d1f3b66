import { readdirSync, readFileSync, statfsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { isRunningLow } from '../protocol/diskRules.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';

const LOOK_EVERY_MS = 1000;
const TMPFS = 0x0102_1994;

/** The sum of one counter over the container's processes. Each includes the children that it has waited for. */
function processTotal(counter: string): number {
  const pattern = new RegExp(`^${counter}: (\\d+)`, 'm');
  let total = 0;
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      total += Number(pattern.exec(readFileSync(`/proc/${pid}/io`, 'latin1'))?.[1] ?? 0);
    } catch {
      // It has just ended, or runs as another user.
    }
  }
  return total;
}

export const diskHandlers = {
  async 'disk.watch'(_, io) {
    const lastFree = new Map<string, number>();
    for (; ; await delay(LOOK_EVERY_MS, null, { signal: io.signal })) {
      for (const [disk, folder] of [['workspace', WORKSPACE] as const, ['engine', '/'] as const]) {
        const { type, bsize, blocks, bavail } = statfsSync(folder);
        const [free, size] = [bavail * bsize, blocks * bsize];
        const low = isRunningLow(free, size, (lastFree.get(disk) ?? free) - free);
        lastFree.set(disk, free);
        if (!low) continue;
        // Writes to a disk in memory are not counted as writes to storage.
        const written = processTotal(type === TMPFS ? 'wchar' : 'write_bytes');
        await io.emit({ disk, free, size, written });
      }
    }
  },
} satisfies Partial<Handlers>;
