import { setTimeout as delay } from 'node:timers/promises';
import { listProcesses, readProc, signalProcess } from './jobs.ts';
import type { Handlers } from './operation.ts';

/** How long a service has between SIGTERM and SIGKILL. */
const GRACE_MS = 3000;
const LOOK_EVERY_MS = 20;

export const serviceHandlers = {
  async 'services.end'({ mark }, io) {
    // A process can drop the mark or leave its session, so both its session and its parent are followed.
    const sessions = new Set<number>();
    const asked = new Set<number>();
    for (let waited = 0; ; waited += LOOK_EVERY_MS) {
      const all = listProcesses().filter(({ pid }) => !/\) Z /.test(readProc(`${pid}/stat`)));
      const marked = all.filter(({ pid }) => readProc(`${pid}/environ`).split('\0').includes(mark));
      const found = new Set([...marked, ...all.filter(({ session }) => sessions.has(session))]);
      for (const { pid, session } of found) {
        sessions.add(session);
        for (const other of all) if (other.parent === pid || other.session === session) found.add(other);
      }
      if (found.size === 0) return null;
      for (const { pid } of found) {
        if (waited >= GRACE_MS) signalProcess(pid, 'SIGKILL');
        else if (!asked.has(pid)) signalProcess(pid, 'SIGTERM');
        asked.add(pid);
      }
      await delay(LOOK_EVERY_MS, null, { signal: io.signal });
    }
  },
} satisfies Partial<Handlers>;
