import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { readProc, signalProcess } from './jobs.ts';
import type { Handlers, Io } from './operation.ts';

/** A process in the middle of a slow disk write stops only after it. It is not waited for longer than this. */
const STOP_WAIT_MS = 1000;
/** Each round stops one generation, so this bounds the depth of the process tree. */
const MAX_ROUNDS = 200;

function look(pid: number) {
  const [state = 'X', parent] = readProc(`${pid}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ');
  return { pid, parent: Number(parent), runs: state !== '' && !'TtZX'.includes(state) };
}

/**
 * Stops every other process until the host lets go or vanishes. Parents stop first and go on last, so that
 * no shell sees its job stopped. What the user had suspended stays so.
 */
async function suspend(_input: null, io: Io<'suspended'>): Promise<null> {
  const stopped = new Set<number>();
  const release = () => {
    for (const pid of [...stopped].reverse()) signalProcess(pid, 'SIGCONT');
  };
  process.once('exit', release);
  try {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const running = readdirSync('/proc')
        .map(Number)
        .filter((pid) => pid > 1 && pid !== process.pid && !stopped.has(pid))
        .map(look)
        .filter(({ runs }) => runs);
      const pids = new Set(running.map(({ pid }) => pid));
      const eldest = running.filter(({ parent }) => !pids.has(parent)).map(({ pid }) => pid);
      if (eldest.length === 0) break;
      for (const pid of eldest) {
        stopped.add(pid);
        signalProcess(pid, 'SIGSTOP');
      }
      const deadline = performance.now() + STOP_WAIT_MS;
      while (eldest.some((pid) => look(pid).runs) && performance.now() < deadline) await delay(1);
    }
    await io.emit('suspended');
    if (!io.signal.aborted) await once(io.signal, 'abort');
    return null;
  } finally {
    process.off('exit', release);
    release();
  }
}

export const suspendHandlers = { 'processes.suspend': suspend } satisfies Partial<Handlers>;
