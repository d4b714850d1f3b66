import { readdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { toBytes } from '../common/fileNames.ts';
import { filesOpenIn } from '../common/openFiles.ts';
import { listProcesses, type Process, readProc, signalProcess } from './jobs.ts';
import type { Handlers } from './operation.ts';

/** A process in the middle of a slow disk write ends only after it. */
const END_WAIT_MS = 10_000;
const LOOK_EVERY_MS = 5;

/** Its files are closed only when its last thread has gone. A parent that is held still leaves it a zombie. */
function hasEnded(pid: number): boolean {
  try {
    return readdirSync(`/proc/${pid}/task`).length <= 1 && /\) Z /.test(readProc(`${pid}/stat`));
  } catch {
    return true;
  }
}

/** A process can drop its service's mark, so its session and its parents count too. */
function markOf(own: Process | undefined, all: Process[], marks: string[]): string | undefined {
  if (!own) return undefined;
  const related = all.filter(({ session }) => session === own.session);
  const variables = new Set(related.flatMap(({ pid }) => readProc(`${pid}/environ`).split('\0')));
  const parent = all.find(({ pid }) => pid === own.parent);
  return marks.find((mark) => variables.has(mark)) ?? markOf(parent, all, marks);
}

export const openFileHandlers = {
  async 'processes.openFiles'({ root, marks }) {
    const prefix = `${toBytes(root)}/`;
    const all = listProcesses().filter(({ pid }) => pid !== process.pid);
    return all.flatMap((each) => {
      const files = filesOpenIn(each.pid).filter(({ path }) => path.startsWith(prefix));
      const mark = files.length > 0 ? markOf(each, all, marks) : undefined;
      return files.map(({ pid, path, writes }) => ({ pid, path: path.slice(prefix.length), writes, mark }));
    });
  },

  async 'processes.kill'({ pids }) {
    for (const pid of pids) signalProcess(pid, 'SIGKILL');
    const deadline = performance.now() + END_WAIT_MS;
    while (!pids.every(hasEnded) && performance.now() < deadline) await delay(LOOK_EVERY_MS);
    return null;
  },
} satisfies Partial<Handlers>;
