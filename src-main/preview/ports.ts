import { randomInt } from 'node:crypto';
import type { Changes } from '../common/changes.ts';
import { BerthError, errnoOf, messageOf } from '../common/errors.ts';
import { Queue } from '../common/queue.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { configuredPorts } from '../sessions/settings.ts';
import type { PortMap, PortStore } from '../store/ports.ts';
import type { SessionStore } from '../store/sessions.ts';
import { listenOnLoopback } from './loopback.ts';
import { createPreviewProxy } from './proxy.ts';

/** Below the range from which systems pick ports for outgoing connections, and above those that browsers block. */
const HOST_PORTS = { from: 20_000, to: 32_000 };
const MAX_TRIES = 50;

/** Gives each exposed port of each session a listener on the host's loopback, whose number stays the same. */
export class Ports {
  readonly #open = new Map<string, Map<number, Disposable>>();
  readonly #queue = new Queue();

  constructor(
    private readonly store: PortStore,
    private readonly sessions: SessionStore,
    private readonly sandboxes: Sandboxes,
    private readonly changes: Changes,
  ) {
    sandboxes.require((id) => this.#queue.run(() => this.#sync(id)));
    sandboxes.on('removed', (id) => this.#close(id, []));
  }

  exposed(id: string) {
    const { slug, settings } = this.sessions.get(id);
    if (settings.network === 'none') return [];
    return this.store
      .of(id)
      .map(({ port, hostPort, kind }) => ({ port, kind, url: `http://${slug}.localhost:${hostPort}` }));
  }

  urlOf(id: string, port: number): string {
    const found = this.exposed(id).find((each) => each.port === port);
    if (found) return found.url;
    this.#refuseWithoutNetwork(id);
    throw new BerthError('not-found', `Port ${port} is not exposed.`, {
      fix: `Expose it with \`berth expose ${id} ${port}\`.`,
    });
  }

  expose(id: string, port: number): Promise<string> {
    return this.#queue.run(async () => {
      this.#refuseWithoutNetwork(id);
      await this.#map(id, port, true);
      return this.urlOf(id, port);
    });
  }

  /** Gives new numbers to the ports whose remembered one another program has taken. */
  remap(id: string): Promise<void> {
    return this.#queue.run(async () => {
      for (const { port, byUser } of this.store.of(id)) {
        await this.#map(id, port, byUser).catch(() => {
          this.store.remove(id, port);
          return this.#map(id, port, byUser);
        });
      }
    });
  }

  #refuseWithoutNetwork(id: string): void {
    if (this.sessions.get(id).settings.network !== 'none') return;
    throw new BerthError('conflict', 'No port can be exposed while the network mode is "none".', {
      fix: 'Switch the session to offline or online.',
    });
  }

  async #sync(id: string): Promise<void> {
    const { settings, proposed } = this.sessions.get(id);
    if (settings.network === 'none' || proposed) return this.#close(id, []);
    const configured = configuredPorts(settings);
    const byUser = this.store.of(id).flatMap((map) => (map.byUser ? map.port : []));
    const wanted = [...configured, ...byUser];
    for (const { port } of this.store.of(id)) if (!wanted.includes(port)) this.store.remove(id, port);
    this.#close(id, wanted);
    for (const port of wanted) await this.#map(id, port, byUser.includes(port));
  }

  async #map(id: string, port: number, byUser: boolean): Promise<void> {
    const open = this.#open.get(id) ?? new Map<number, Disposable>();
    this.#open.set(id, open);
    if (open.has(port)) return;
    const known = this.store.of(id).find((map) => map.port === port);
    for (let tries = 1; ; tries++) {
      const map: PortMap = known ?? {
        port,
        hostPort: randomInt(HOST_PORTS.from, HOST_PORTS.to),
        kind: 'http',
        byUser,
      };
      if (!known && this.store.isTaken(map.hostPort)) continue;
      try {
        open.set(port, await this.#listen(id, map));
        this.store.put(id, map);
        return this.changes.announce('sessions', id);
      } catch (error) {
        if (!known && tries < MAX_TRIES) continue;
        const why = errnoOf(error) === 'EADDRINUSE' ? 'another program is using it' : messageOf(error);
        throw new BerthError(
          'port',
          `Port ${port} cannot be mapped to ${map.hostPort} on this computer: ${why}.`,
          {
            fix: 'End that program, or let Berth pick another number.',
          },
        );
      }
    }
  }

  async #listen(id: string, { port, hostPort }: PortMap): Promise<Disposable> {
    using stack = new DisposableStack();
    const { slug } = this.sessions.get(id);
    const proxy = stack.use(
      createPreviewProxy({ slug, port, hostPort, handle: () => this.sandboxes.of(id).handle }),
    );
    stack.use(await listenOnLoopback(hostPort, proxy.accept));
    return stack.move();
  }

  #close(id: string, keep: number[]): void {
    const open = this.#open.get(id);
    for (const [port, listener] of open ?? []) {
      if (keep.includes(port)) continue;
      listener[Symbol.dispose]();
      open?.delete(port);
    }
  }

  [Symbol.dispose](): void {
    for (const id of this.#open.keys()) this.#close(id, []);
  }
}
