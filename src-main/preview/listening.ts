import { EventEmitter } from 'node:events';
import { z } from 'zod';
import type { Changes } from '../common/changes.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { portSchema } from '../sessions/settings.ts';

const listenersSchema = z.array(z.object({ port: portSchema, process: z.string().max(200) })).max(4096);

export type Listener = z.infer<typeof listenersSchema>[number];

/** Follows which ports listen inside each sandbox. */
export class Listening extends EventEmitter<{ changed: [sessionId: string] }> {
  readonly #bySession = new Map<string, Listener[]>();

  constructor(sandboxes: Sandboxes, changes: Changes) {
    super();
    this.setMaxListeners(0);
    sandboxes.on('linked', async (id, signal) => {
      const show = (listeners: Listener[]) => {
        if (listeners.length > 0) this.#bySession.set(id, listeners);
        else this.#bySession.delete(id);
        changes.announce('preview', id);
        this.emit('changed', id);
      };
      signal.addEventListener('abort', () => show([]));
      try {
        const { handle } = sandboxes.of(id);
        for await (const listeners of handle.messages('ports.watch', null, listenersSchema, {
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
