import type { Foundation } from '../foundation.ts';
import { Logs } from './logs.ts';
import { Services } from './services.ts';

export function openServices(
  { home, sessions, sandboxes, changes }: Foundation,
  _stack: AsyncDisposableStack,
) {
  const logs = new Logs(home, changes);
  sandboxes.on('setupOutput', (id, text) => logs.append(id, 'setup', text));
  return { logs, services: new Services(sessions, sandboxes, logs, changes) };
}
