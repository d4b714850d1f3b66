import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { podman, report, run } from './harness.mjs';

/** Node tidies its heap in this time after a burst of work. */
const SETTLE_MS = 30_000;
const IDLE_MS = 60_000;

const megabytes = (status) => Number(/VmRSS:\s+(\d+)/.exec(status)[1]) / 1024;

/** Milliseconds that a process has run, all its threads together. */
function busyMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

export async function resources(bench) {
  const project = await bench.project([['a', '']]);
  const sessions = [];
  while (sessions.length < 10) sessions.push(await bench.open(project));
  const guest = await podman(
    'exec',
    sessions[0].container,
    'sh',
    '-c',
    'cat /proc/$(pgrep -x berth-guest)/status',
  );
  report('Memory of an idle guest, resident', megabytes(guest), 'MB', { atMost: 60 });
  report(
    'Memory of the main process with ten sandboxes',
    megabytes(readFileSync(`/proc/${bench.process.pid}/status`, 'utf8')),
    'MB',
    { atMost: 200 },
  );

  for (const { id } of sessions) await bench.api.sandbox.pause.mutate({ id });
  const service = await run('pgrep', ['-P', String(bench.process.pid), '-f', 'system service']).catch(
    () => '',
  );
  const busy = () => [bench.process.pid, service].map((pid) => (pid ? busyMs(pid) : 0));
  const written = () => Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${bench.process.pid}/io`, 'utf8'))[1]);
  await delay(SETTLE_MS);
  const before = { busy: busy(), written: written() };
  await delay(IDLE_MS);
  const [own, podmans] = busy().map((ms, index) => ((ms - before.busy[index]) / IDLE_MS) * 100);
  report('Idle with all paused: Berth', own, '% of a core', { atMost: 0.5 });
  report("The same, with Podman's service", own + podmans, '% of a core', { atMost: 0.5 });
  // Polling would show here. The event loop wakes itself with 8 bytes.
  report('Written by Berth in that minute, to any file or socket', written() - before.written, 'bytes');
}
