import type { Foundation } from '../foundation.ts';
import { AllowedHostStore, PortStore } from '../store/ports.ts';
import { Hosts } from './hosts.ts';
import { Listening } from './listening.ts';
import { Pages } from './pages.ts';
import { Ports } from './ports.ts';

export function openPreview(foundation: Foundation, stack: AsyncDisposableStack) {
  const { db, sessions, sandboxes, changes, preferences } = foundation;
  const listening = new Listening(sandboxes, changes);
  const hosts = new Hosts(new AllowedHostStore(db), sessions, sandboxes, changes);
  return {
    ports: stack.use(new Ports({ ...foundation, store: new PortStore(db), listening, hosts })),
    listening,
    hosts,
    pages: new Pages(preferences),
  };
}
