import type { Socket } from 'node:net';
import { steadyNow } from '../common/clock.ts';
import { BerthError, errnoOf, messageOf } from '../common/errors.ts';
import { Queue } from '../common/queue.ts';
import type { Events } from '../model/events.ts';
import { listenOnLoopback } from '../network/loopback.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { SessionStore } from '../store/sessions.ts';
import { connectForVisitor } from './waking.ts';

const WHY_NOT: Record<string, string> = {
  EADDRINUSE: 'another program is using it',
  EACCES: 'only an administrator may use it',
};

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
}

/** Gives a sandbox's port its real number on this computer's localhost, as an OAuth callback needs. */
export class LocalPorts {
  readonly #claims = new Map<number, { id: string; listener: Disposable }>();
  readonly #queue = new Queue();

  constructor(private readonly needs: Needs) {
    needs.events.on('sessionChanged', (id) => {
      for (const port of this.of(id)) if (!this.#mayClaim(id)) this.release(id, port);
    });
  }

  #mayClaim(id: string): boolean {
    const session = this.needs.sessions.has(id) && this.needs.sessions.get(id);
    return session && session.status === 'active' && session.settings.network !== 'none' && !session.proposed;
  }

  of(id: string): number[] {
    return [...this.#claims].flatMap(([port, claim]) => (claim.id === id ? port : []));
  }

  /** `take` takes it from the session that has it. */
  claim(id: string, port: number, take = false): Promise<void> {
    return this.#queue.run(async () => {
      if (!this.#mayClaim(id)) {
        throw new BerthError(
          'conflict',
          'Only an active session with a network mode other than "none" can claim a port.',
        );
      }
      const holder = this.#claims.get(port)?.id;
      if (holder === id) return;
      if (holder && !take) {
        throw new BerthError(
          'conflict',
          `localhost:${port} belongs to the session "${this.needs.sessions.get(holder).name}".`,
          {
            fix: 'Release it there, or take it over with --take.',
          },
        );
      }
      if (holder) this.release(holder, port);
      const listener = await listenOnLoopback(port, (socket) => {
        this.#carry(id, port, socket).catch(() => socket.destroy());
      }).catch((error) => {
        throw new BerthError(
          'port',
          `localhost:${port} cannot be claimed: ${WHY_NOT[errnoOf(error) ?? ''] ?? messageOf(error)}.`,
        );
      });
      this.#claims.set(port, { id, listener });
      this.needs.events.emit('localPortsChanged', id);
    });
  }

  async #carry(id: string, port: number, socket: Socket): Promise<void> {
    const sandbox = this.needs.sandboxes.of(id);
    // A page's reconnects come this way too, so a sandbox that the user paused stays so.
    const inside = await connectForVisitor(sandbox, port, socket, () => sandbox.wake());
    if (!inside || socket.destroyed) {
      inside?.destroy();
      return void socket.destroy();
    }
    // Once a second is enough to keep the sandbox awake while the connection is used.
    let noted = 0;
    socket.on('data', () => {
      if (steadyNow() - noted < 1000) return;
      noted = steadyNow();
      sandbox.holds.note({ type: 'activity' });
    });
    socket.on('close', () => inside.destroy());
    inside.on('close', () => socket.destroySoon());
    socket.pipe(inside).pipe(socket);
  }

  release(id: string, port: number): void {
    const claim = this.#claims.get(port);
    if (claim?.id !== id) return;
    claim.listener[Symbol.dispose]();
    this.#claims.delete(port);
    this.needs.events.emit('localPortsChanged', id);
  }

  [Symbol.dispose](): void {
    for (const { listener } of this.#claims.values()) listener[Symbol.dispose]();
  }
}
