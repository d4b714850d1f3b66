import { BerthError } from '../common/errors.ts';
import type { Events } from '../model/events.ts';
import { networkPolicy } from '../model/networkPolicy.ts';
import type { AllowedHostStore } from '../store/ports.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { PageAccess } from './policy.ts';
import { isLoopback, localPortOf, type Origins } from './site.ts';

/** A page chooses what it asks for, so the list is bounded. The oldest go first. */
const MAX_BLOCKED = 100;
const MAX_ADDRESS_CHARS = 300;
/** Each goes into a header of every reply. */
const MAX_ALLOWED = 100;

/** A name or IPv4 address and perhaps a port: all that a policy can name, and nothing that could break out of one. */
const HOST = /^[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){0,10}(:\d{1,5})?$/;

export interface Blocked {
  host: string;
  /** The last that was asked for. */
  address: string;
  count: number;
  /** For an address of this computer: the port, which the user may expose. Such a host is never allowed. */
  port: number | null;
}

/** Which outside hosts previewed pages may reach, and which they were stopped from reaching. */
export class Hosts {
  readonly #blocked = new Map<string, Map<string, Blocked>>();
  /** Read for every request. */
  readonly #allowed = new Map<string, string[]>();

  constructor(
    private readonly store: AllowedHostStore,
    private readonly sessions: SessionStore,
    private readonly events: Events,
  ) {
    events.on('sandboxRemoved', (id) => this.#blocked.delete(id));
    events.on('sandboxConfigured', (id, before) => {
      if (before.network !== sessions.get(id).settings.network) this.clear(id);
    });
  }

  reach(id: string): PageAccess {
    const session = this.sessions.get(id);
    const { project } = session;
    const allowed = this.#allowed.get(project) ?? this.store.of(project);
    this.#allowed.set(project, allowed);
    return { online: networkPolicy(session).pagesOnline, allowed };
  }

  blocked(id: string, origins: Origins): Blocked[] {
    const { allowed } = this.reach(id);
    const all = [...(this.#blocked.get(id)?.values() ?? [])];
    return all.filter(({ host, port }) => !allowed.includes(host) && !(port && origins[port]));
  }

  noteBlocked(id: string, address: string, origins: Origins): void {
    const url = URL.parse(address);
    if (!url || !/^(https?|wss?):$/.test(url.protocol) || url.host.length > MAX_ADDRESS_CHARS) return;
    const all = this.#blocked.get(id) ?? new Map<string, Blocked>();
    this.#blocked.set(id, all);
    const port = localPortOf(url.href, origins);
    const host = port ? `localhost:${port}` : url.host;
    const count = (all.get(host)?.count ?? 0) + 1;
    all.set(host, { host, address: url.href.slice(0, MAX_ADDRESS_CHARS), count, port });
    for (const oldest of all.keys()) if (all.size > MAX_BLOCKED) all.delete(oldest);
    this.events.emit('blockedHostsChanged', id);
  }

  clear(id: string): void {
    this.#blocked.delete(id);
    this.events.emit('blockedHostsChanged', id);
  }

  /** For every session of the project. */
  setAllowed(id: string, given: string, allow: boolean): void {
    const { project } = this.sessions.get(id);
    const host = given.trim().toLowerCase();
    if (allow) this.#check(id, host);
    this.store[allow ? 'add' : 'remove'](project, host);
    this.#allowed.delete(project);
    this.events.emit('allowedHostsChanged');
  }

  #check(id: string, host: string): void {
    const hostname = HOST.test(host) ? URL.parse(`http://${host}`)?.hostname : undefined;
    if (!hostname)
      throw new BerthError('invalid', 'A host is a name such as fonts.example.com, with or without a port.');
    if (isLoopback(hostname)) {
      throw new BerthError('invalid', "A preview never reaches this computer's own ports.", {
        fix: "Expose the session's port of that number instead.",
      });
    }
    if (this.reach(id).allowed.length >= MAX_ALLOWED) {
      throw new BerthError('limit', `A project can allow at most ${MAX_ALLOWED} hosts.`, {
        fix: 'Remove one, or switch the session to online.',
      });
    }
  }
}
