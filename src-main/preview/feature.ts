import type { Foundation } from '../foundation.ts';
import type { openServices } from '../services/feature.ts';
import { PortStore } from '../store/ports.ts';
import { Listening } from './listening.ts';
import { Pages } from './pages.ts';
import { Ports } from './ports.ts';

export function openPreview(
  { db, sessions, sandboxes, changes, preferences }: Foundation & ReturnType<typeof openServices>,
  stack: AsyncDisposableStack,
) {
  return {
    ports: stack.use(new Ports(new PortStore(db), sessions, sandboxes, changes)),
    listening: new Listening(sandboxes, changes),
    pages: new Pages(preferences),
  };
}
