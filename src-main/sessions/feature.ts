import { logged } from '../common/log.ts';
import { holdVolumes } from '../engine/volumes.ts';
import type { Foundation } from '../foundation.ts';
import { FileEvents } from '../laptop/fileEvents.ts';
import { LocalPorts } from '../laptop/localPorts.ts';
import { TimedOnline } from '../offline/timed.ts';
import { guardDisk } from '../sandbox/diskGuard.ts';
import { removeUnusedStandIns } from '../sandbox/standIns.ts';
import type { Logs } from '../services/logs.ts';

export function openProjects(bench: Foundation & { logs: Logs }, stack: AsyncDisposableStack) {
  const { sandboxes, logs, changes } = bench;
  sandboxes.on('output', (id, source, text) => logs.append(id, source, text));
  sandboxes.on('troubles', (id) => changes.announce('sandbox.troubles', id));
  guardDisk(bench);
  const tidy = () =>
    removeUnusedStandIns(bench.home, () => bench.sessions.all()).catch(logged('Removing stand-ins'));
  changes.on('change', ({ topic, sessionId }) => {
    if (topic === 'sessions' && sessionId && !bench.sessions.has(sessionId)) void tidy();
  });
  void tidy();
  // An earlier version held none, and a holder can be removed by hand.
  const held = sandboxes.podman().then(holdVolumes).catch(logged('Keeping volumes from a prune'));
  stack.defer(() => held);
  stack.use(new FileEvents(bench));
  return { timedOnline: stack.use(new TimedOnline(bench)), localPorts: stack.use(new LocalPorts(bench)) };
}
