import type { Foundation } from '../foundation.ts';
import { Logs } from './logs.ts';
import { Services } from './services.ts';

export function openServices(
  { home, sessions, sandboxes, changes }: Foundation,
  stack: AsyncDisposableStack,
) {
  const logs = stack.adopt(new Logs(home, changes), (each) => each.flush());
  sandboxes.on('setupOutput', (id, text) => logs.append(id, 'setup', text));
  sandboxes.on('removed', (id) => logs.flush(id));
  return { logs, services: new Services(sessions, sandboxes, logs, changes) };
}
