import type { Foundation } from '../foundation.ts';
import { FileEvents } from '../laptop/fileEvents.ts';
import { LocalPorts } from '../laptop/localPorts.ts';
import { TimedOnline } from '../offline/timed.ts';
import type { Logs } from '../services/logs.ts';

export function openProjects(bench: Foundation & { logs: Logs }, stack: AsyncDisposableStack) {
  const { sandboxes, logs, changes } = bench;
  sandboxes.on('output', (id, source, text) => logs.append(id, source, text));
  sandboxes.on('troubles', (id) => changes.announce('sandbox.troubles', id));
  stack.use(new FileEvents(bench));
  return { timedOnline: stack.use(new TimedOnline(bench)), localPorts: stack.use(new LocalPorts(bench)) };
}
