import type { Events } from '../model/events.ts';
import type { OperationMessage } from '../protocol/operations.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';

export type Listener = OperationMessage<'ports.watch'>[number];

/** Follows which ports listen inside each sandbox. */
export class Listening {
  readonly #bySession = new Map<string, Listener[]>();

  constructor(sandboxes: Sandboxes, events: Events) {
    events.on('guestStarted', async (id, signal) => {
      const show = (listeners: Listener[]) => {
        if (listeners.length > 0) this.#bySession.set(id, listeners);
        else this.#bySession.delete(id);
        events.emit('listenersChanged', id);
      };
      signal.addEventListener('abort', () => show([]));
      try {
        const { handle } = sandboxes.of(id);
        for await (const listeners of handle.messages('ports.watch', null, {
          background: true,
          signal,
        })) {
          show(listeners);
        }
      } catch {
        // The guest is gone, and the next one starts a new watch.
      }
    });
  }

  of(id: string): Listener[] {
    return this.#bySession.get(id) ?? [];
  }

  has(id: string, port: number): boolean {
    return this.of(id).some((each) => each.port === port);
  }
}
