import { randomInt } from 'node:crypto';
import { BerthError, errnoOf, messageOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { Events } from '../model/events.ts';
import { configuredPorts } from '../model/settings.ts';
import { listenOnLoopback } from '../network/loopback.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { HOST_PORTS, type PortMap, type PortStore } from '../store/ports.ts';
import type { PreferenceStore } from '../store/preferences.ts';
import type { SessionStore } from '../store/sessions.ts';
import { httpGate } from './gate.ts';
import type { Hosts } from './hosts.ts';
import type { Listening } from './listening.ts';
import { PortProxy, type Target } from './proxy.ts';
import type { Origins, Site } from './site.ts';
import { tcpCarrier } from './tcp.ts';

const MAX_TRIES = 50;
/** Each goes into a header of every reply. */
const MAX_EXPOSED = 128;
/** For clients that do not resolve names under `.localhost`. */
const PLAIN_NAMES = ['localhost', '127.0.0.1', '[::1]'];

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  preferences: PreferenceStore;
  store: PortStore;
  listening: Listening;
  hosts: Hosts;
}

export type PortOptions = Partial<Pick<PortMap, 'kind' | 'asLocalhost'>>;

/** Gives each exposed port of each session a listener on the host's loopback, whose number stays the same. */
export class Ports {
  readonly #open = new Map<string, Map<number, Disposable>>();
  /** The store's rows, which every request reads. */
  readonly #maps = new Map<string, PortMap[]>();
  /** By host name, for as long as a session's rows stay the same. */
  #sites = new WeakMap<PortMap[], Record<string, Site>>();
  /** Ports, as `id:port`, whose app was seen to refuse the preview's host name. */
  readonly #refusing = new Set<string>();
  readonly #queue = new Queue();

  constructor(private readonly needs: Needs) {
    const { sessions, sandboxes, events } = needs;
    sandboxes.beforeEachStart((id) => this.#queue.run(() => this.#sync(id)));
    events.on('apiStarted', () => (this.#sites = new WeakMap()));
    events.on('sandboxRemoved', (id) => {
      this.#close(id, []);
      this.#maps.delete(id);
    });
    // A bookmark works before its sandbox has started. A number that is taken is reported when that starts.
    for (const { id, status, deleting } of sessions.all()) {
      if (deleting || (status !== 'active' && status !== 'todo') || this.exposed(id).length === 0) continue;
      this.#queue.run(() => this.#sync(id)).catch(logged(`Opening the ports of ${id}`));
    }
  }

  exposed(id: string) {
    const { slug, settings } = this.needs.sessions.get(id);
    if (settings.network === 'none') return [];
    return this.#mapsOf(id).map(({ port, hostPort, kind }) => ({
      port,
      kind,
      url: kind === 'tcp' ? `tcp://127.0.0.1:${hostPort}` : `http://${slug}.localhost:${hostPort}`,
    }));
  }

  /** Every port that is exposed or listening. */
  list(id: string) {
    const exposed = this.exposed(id);
    const listening = this.needs.listening.of(id);
    const configured = configuredPorts(this.needs.sessions.get(id).settings);
    const all = new Set([...exposed, ...listening].map(({ port }) => port).concat(configured));
    return [...all]
      .sort((a, b) => a - b)
      .map((port) => ({
        port,
        /** `null` while nothing listens. */
        process: listening.find((each) => each.port === port)?.process ?? null,
        exposed: exposed.find((each) => each.port === port) ?? null,
        configured: configured.includes(port),
        asLocalhost: this.#mapOf(id, port)?.asLocalhost ?? false,
        refusesHost: this.#refusing.has(`${id}:${port}`),
      }));
  }

  origins(id: string, hostname = `${this.needs.sessions.get(id).slug}.localhost`): Origins {
    const maps = this.#mapsOf(id).filter(({ kind }) => kind === 'http');
    return Object.fromEntries(maps.map(({ port, hostPort }) => [port, `http://${hostname}:${hostPort}`]));
  }

  urlOf(id: string, port: number): string {
    const found = this.exposed(id).find((each) => each.port === port);
    if (found) return found.url;
    this.#refuseWithoutNetwork(id);
    throw new BerthError('not-found', `Port ${port} is not exposed.`, {
      fix: `Expose it with \`berth expose ${id} ${port}\`.`,
    });
  }

  /** Exposes a port, or changes how one is exposed. Its number on the host stays. */
  expose(id: string, port: number, { kind, asLocalhost }: PortOptions = {}): Promise<string> {
    return this.#queue.run(async () => {
      this.#refuseWithoutNetwork(id);
      if (!this.#mapOf(id, port) && this.#mapsOf(id).length >= MAX_EXPOSED) {
        throw new BerthError('limit', `A session can expose at most ${MAX_EXPOSED} ports.`, {
          fix: 'Remove one first.',
        });
      }
      const map = await this.#map(id, port, true);
      this.#refusing.delete(`${id}:${port}`);
      this.#save(id, port, { ...map, kind: kind ?? map.kind, asLocalhost: asLocalhost ?? map.asLocalhost });
      return this.urlOf(id, port);
    });
  }

  remove(id: string, port: number): Promise<void> {
    return this.#queue.run(async () => {
      if (configuredPorts(this.needs.sessions.get(id).settings).includes(port)) {
        throw new BerthError('conflict', `Port ${port} is named in the session's settings.`, {
          fix: 'Remove it there, with Edit settings.',
        });
      }
      this.#save(id, port, null);
      this.#close(
        id,
        this.#mapsOf(id).map((map) => map.port),
      );
    });
  }

  /** Gives new numbers to the ports whose remembered one another program has taken. */
  remap(id: string): Promise<void> {
    return this.#queue.run(async () => {
      this.#refuseWithoutNetwork(id);
      for (const old of this.#mapsOf(id)) {
        await this.#map(id, old.port, old.byUser).catch(async () => {
          this.#save(id, old.port, null);
          const { hostPort } = await this.#map(id, old.port, old.byUser);
          this.#save(id, old.port, { ...old, hostPort });
        });
      }
    });
  }

  /** The outside hosts that the session's pages may reach, and those that they were stopped from reaching. */
  outsideHosts(id: string) {
    const { hosts } = this.needs;
    return { ...hosts.reach(id), blocked: hosts.blocked(id, this.origins(id)) };
  }

  noteBlocked(id: string, address: string): void {
    this.needs.hosts.noteBlocked(id, address, this.origins(id));
  }

  /** A proxy to one port for a listener of the caller's own, who disposes of it. */
  proxy(id: string, port: number): PortProxy {
    return new PortProxy(this.#target(id, port));
  }

  #target(id: string, port: number): Target {
    const { sandboxes, listening, hosts, events } = this.needs;
    return {
      port,
      sandbox: () => sandboxes.of(id),
      isListening: () => listening.has(id, port),
      reach: () => hosts.reach(id),
      asLocalhost: () => this.#mapOf(id, port)?.asLocalhost ?? false,
      blocked: (address) => this.noteBlocked(id, address),
      refusedHost: () => {
        this.#refusing.add(`${id}:${port}`);
        events.emit('hostNameRefused', id);
      },
    };
  }

  #mapsOf(id: string): PortMap[] {
    const maps = this.#maps.get(id) ?? this.needs.store.of(id);
    this.#maps.set(id, maps);
    return maps;
  }

  #mapOf(id: string, port: number): PortMap | undefined {
    return this.#mapsOf(id).find((map) => map.port === port);
  }

  #save(id: string, port: number, map: PortMap | null): void {
    if (map) this.needs.store.put(id, map);
    else this.needs.store.remove(id, port);
    this.#maps.delete(id);
    this.needs.events.emit('exposedPortsChanged', id);
  }

  #refuseWithoutNetwork(id: string): void {
    if (this.needs.sessions.get(id).settings.network !== 'none') return;
    throw new BerthError('conflict', 'No port can be exposed while the network mode is "none".', {
      fix: 'Switch the session to offline or online.',
    });
  }

  async #sync(id: string): Promise<void> {
    const { settings, proposed } = this.needs.sessions.get(id);
    this.needs.events.emit('exposedPortsChanged', id);
    if (settings.network === 'none' || proposed) return this.#close(id, []);
    const byUser = this.#mapsOf(id).flatMap((map) => (map.byUser ? map.port : []));
    const wanted = [...configuredPorts(settings), ...byUser];
    for (const { port } of this.#mapsOf(id)) if (!wanted.includes(port)) this.#save(id, port, null);
    this.#close(id, wanted);
    for (const port of wanted) await this.#map(id, port, byUser.includes(port));
  }

  async #map(id: string, port: number, byUser: boolean): Promise<PortMap> {
    const open = this.#open.get(id) ?? new Map<number, Disposable>();
    this.#open.set(id, open);
    const known = this.#mapOf(id, port);
    if (known && open.has(port)) return known;
    for (let tries = 1; ; tries++) {
      const hostPort = known?.hostPort ?? randomInt(HOST_PORTS.from, HOST_PORTS.to);
      if (!known && this.needs.store.isTaken(hostPort)) continue;
      try {
        open.set(port, await this.#listen(id, port, hostPort));
      } catch (error) {
        if (!known && tries < MAX_TRIES) continue;
        const why = errnoOf(error) === 'EADDRINUSE' ? 'another program is using it' : messageOf(error);
        throw new BerthError(
          'port',
          `Port ${port} cannot be mapped to ${hostPort} on this computer: ${why}.`,
          {
            fix: 'End that program, or let Berth pick another number.',
          },
        );
      }
      const map: PortMap = known ?? { port, hostPort, kind: 'http', byUser, asLocalhost: false };
      if (!known) this.#save(id, port, map);
      return map;
    }
  }

  async #listen(id: string, port: number, hostPort: number): Promise<Disposable> {
    using stack = new DisposableStack();
    const names = [`${this.needs.sessions.get(id).slug}.localhost`, ...PLAIN_NAMES];
    const carriers = {
      tcp: tcpCarrier(this.#target(id, port)),
      http: httpGate(stack.use(this.proxy(id, port)), (host) => {
        const name = names.find((each) => host === `${each}:${hostPort}`);
        // A connection may be older than a switch to TCP.
        return name && this.#mapOf(id, port)?.kind === 'http' ? this.#site(id, name) : null;
      }),
    };
    const kind = () => this.#mapOf(id, port)?.kind ?? 'http';
    stack.use(
      await listenOnLoopback(
        hostPort,
        (socket) => carriers[kind()](socket),
        () => kind() === 'http',
      ),
    );
    return stack.move();
  }

  #site(id: string, hostname: string): Site {
    const maps = this.#mapsOf(id);
    const sites = this.#sites.get(maps) ?? {};
    this.#sites.set(maps, sites);
    return (sites[hostname] ??= {
      origins: this.origins(id, hostname),
      framers: [`http://127.0.0.1:${this.needs.preferences.get('api-port')}`],
      bridge: true,
      wakes: true,
    });
  }

  #close(id: string, keep: number[]): void {
    const open = this.#open.get(id);
    for (const [port, listener] of open ?? []) {
      if (keep.includes(port)) continue;
      listener[Symbol.dispose]();
      open?.delete(port);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#queue.pending();
    for (const id of this.#open.keys()) this.#close(id, []);
  }
}
