import { BerthError } from '../common/errors.ts';
import { OutputTail } from '../common/outputTail.ts';
import { SETUP_FAILED } from '../model/copies.ts';
import type { Task } from './backend.ts';
import { watchDisk } from './disk.ts';
import type { Handle } from './handle.ts';
import { couldNotDownload } from './networkFailures.ts';
import { MEMORY_FIX, memoryMessage } from './troubles.ts';

/** How much of a failed setup's output goes with the error. The log has all of it. */
const KEPT_OUTPUT_CHARS = 4000;

/** Runs the session's setup command in a machine that a backend has made for it. A failure names its cause. */
export async function runSetupCommand(task: Task, handle: Handle, memoryLimit: number | null): Promise<void> {
  const { setup } = task.session().settings;
  const diskFull = new AbortController();
  const signal = AbortSignal.any([task.signal, diskFull.signal]);
  void watchDisk(handle, signal, (state) =>
    diskFull.abort(
      new BerthError('setup', `${state}, and setup was filling it, so Berth stopped it.`, {
        fix: 'Free some space, then rebuild.',
      }),
    ),
  );
  const tail = new OutputTail(KEPT_OUTPUT_CHARS);
  task.output(`$ ${setup}\n`);
  const code = await handle
    .runKeepingTail({ argv: ['sh', '-c', setup] }, tail, { signal, onText: task.output })
    .finally(() => diskFull.signal.throwIfAborted());
  if (code === 0) return;
  const detail = tail.text.trim();
  if ((await handle.call('memory.kills', null, { signal: task.signal })).result > 0)
    throw new BerthError('setup', memoryMessage('Setup', memoryLimit), { fix: MEMORY_FIX, detail });
  throw new BerthError('setup', `${SETUP_FAILED} ${code}.`, {
    fix: couldNotDownload(detail)
      ? 'It could not download what it needs. Check your connection, then rebuild.'
      : 'Correct the setup command or the project, then rebuild.',
    detail,
  });
}
