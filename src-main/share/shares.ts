import { randomInt } from 'node:crypto';
import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { BerthError, errnoOf, messageOf, type Problem } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { ShareLink } from '../model/shareLink.ts';
import { FORMATS } from '../store/formats.ts';
import { audienceOf, parseListen, shareAddresses } from './addresses.ts';
import { openGateway } from './gateway.ts';
import { FailedAttempts } from './guesses.ts';
import { LINK_PATH } from './paths.ts';
import { newSecret } from './secrets.ts';
import { SharedApp, type ShareNeeds, sharedPorts } from './visit.ts';

/** Below the port maps' range, and above the ports that browsers block. */
const LINK_PORTS = { from: 12_000, to: 20_000 };
const MAX_TRIES = 20;
const KEY = 'share/';

/** The share links of all sessions. A listener exists only while a link needs it. */
export class Shares {
  readonly #shared = new Map<string, { link: ShareLink; app: SharedApp }>();
  /** By `address:port`: the open listener, or why there is none. */
  readonly #listeners = new Map<string, Disposable | Problem>();
  readonly #guesses = new FailedAttempts();
  readonly #queue = new Queue();
  readonly #following: Disposable;

  constructor(private readonly needs: ShareNeeds) {
    for (const id of Object.keys(needs.preferences.below(KEY))) {
      const link = needs.preferences.read(KEY + id, FORMATS.shareLink);
      if (link && needs.sessions.has(link.sessionId))
        this.#shared.set(link.sessionId, { link, app: new SharedApp(needs, link) });
    }
    needs.events.on('sandboxRemoved', (id) => void this.revoke(id));
    this.#following = needs.events.subscribe('appSettingsChanged', () => this.#resync());
    this.#resync();
  }

  get any(): boolean {
    return this.#shared.size > 0;
  }

  describe(id: string) {
    const { link } = this.#shared.get(id) ?? {};
    const place = link && this.#placeOf(link);
    const listener = place && this.#listeners.get(`${place.address}:${place.port}`);
    const addresses = shareAddresses(networkInterfaces());
    const { publicAddress } = this.needs.appSettings.current;
    const host = place?.address === '0.0.0.0' ? addresses[0]?.address : place?.address;
    const noTunnel: Problem = {
      code: 'port',
      message: 'This link was made for a tunnel, and Settings no longer has a public address.',
    };
    return {
      addresses,
      publicAddress,
      ports: sharedPorts(this.needs, link ?? { sessionId: id, previewPort: this.#previewPort(id) }),
      link: link
        ? {
            url: `${link.listen ? `http://${host}:${link.listen.port}` : publicAddress}${LINK_PATH}${link.secret}`,
            address: link.listen?.address ?? null,
            audience: link.listen ? audienceOf(link.listen.address) : ('internet' as const),
            lastOpenedAt: link.lastOpenedAt,
            problem: !place ? noTunnel : listener && 'code' in listener ? listener : null,
          }
        : null,
    };
  }

  /** Makes the session's link or, given `listen`, moves the one that it has. Gives its URL. */
  create(id: string, listen?: string): Promise<string> {
    return this.#queue.run(async () => {
      const { status } = this.needs.sessions.get(id);
      if (status !== 'todo' && status !== 'active')
        throw new BerthError('conflict', 'Only todo and active sessions can be shared.');
      if (this.needs.sessions.get(id).settings.network === 'none') {
        throw new BerthError('conflict', 'Nothing can be shared while the network mode is "none".', {
          fix: 'Switch the session to offline or online.',
        });
      }
      const before = this.#shared.get(id)?.link;
      const tunnel = listen === undefined && this.needs.appSettings.current.publicAddress !== '';
      const wanted = tunnel
        ? null
        : parseListen(listen ?? shareAddresses(networkInterfaces())[0]?.address ?? '127.0.0.1');
      const stays =
        before && (listen === undefined || (wanted?.address === before.listen?.address && !wanted?.port));
      const base = before ?? {
        sessionId: id,
        secret: newSecret(),
        previewPort: this.#previewPort(id),
        lastOpenedAt: null,
      };
      for (let tries = 1; ; tries++) {
        const port = wanted?.port ?? randomInt(LINK_PORTS.from, LINK_PORTS.to);
        if (!stays || tries > 1)
          this.#put(id, { ...base, listen: wanted && { address: wanted.address, port } });
        await this.#sync();
        const { url = '', problem } = this.describe(id).link ?? {};
        if (!problem) return url;
        if (wanted && !wanted.port && tries < MAX_TRIES) continue;
        this.#put(id, before);
        await this.#sync();
        throw new BerthError(problem.code, problem.message, { fix: problem.fix });
      }
    });
  }

  revoke(id: string): Promise<void> {
    return this.#queue.run(() => {
      this.#put(id, undefined);
      return this.#sync();
    });
  }

  #previewPort(id: string): number | null {
    const { pages, ports } = this.needs;
    return pages.context(id)?.port ?? ports.exposed(id).find(({ kind }) => kind === 'http')?.port ?? null;
  }

  #put(id: string, link: ShareLink | undefined): void {
    if (link) this.needs.preferences.write(KEY + id, FORMATS.shareLink, link);
    else this.needs.preferences.set(KEY + id, undefined);
    this.#shared.get(id)?.app[Symbol.dispose]();
    if (link) this.#shared.set(id, { link, app: new SharedApp(this.needs, link) });
    else this.#shared.delete(id);
  }

  #placeOf({ listen }: ShareLink): ShareLink['listen'] {
    const { publicAddress, tunnelPort } = this.needs.appSettings.current;
    return listen ?? (publicAddress ? { address: '127.0.0.1', port: tunnelPort } : null);
  }

  #resync(): void {
    this.#queue.run(() => this.#sync()).catch(logged('Listening for share links'));
  }

  async #sync(): Promise<void> {
    const keyOf = (link: ShareLink) => Object.values(this.#placeOf(link) ?? {}).join(':');
    const wanted = new Map([...this.#shared.values()].map(({ link }) => [keyOf(link), this.#placeOf(link)]));
    for (const [key, listener] of this.#listeners) {
      if (wanted.has(key) && !('code' in listener)) continue;
      if (!('code' in listener)) listener[Symbol.dispose]();
      this.#listeners.delete(key);
    }
    for (const [key, place] of wanted) {
      if (!place || this.#listeners.has(key)) continue;
      const links = () => [...this.#shared.values()].filter(({ link }) => keyOf(link) === key);
      const served = {
        links,
        guesses: this.#guesses,
        opened: (link: ShareLink) => this.#noteOpened(link),
        // Tunnels differ in the Host that they pass on, and only they reach this port from outside.
        originFor: (host: string) =>
          links().some(({ link }) => !link.listen)
            ? this.needs.appSettings.current.publicAddress
            : plainOrigin(host),
      };
      this.#listeners.set(
        key,
        await openGateway(this.needs, served, place.address, place.port).catch((error) =>
          cannotListen(key, error),
        ),
      );
    }
    this.needs.events.emit('shareLinksChanged');
  }

  #noteOpened(link: ShareLink): void {
    link.lastOpenedAt = Date.now();
    this.needs.preferences.write(KEY + link.sessionId, FORMATS.shareLink, link);
    this.needs.events.emit('shareLinkOpened', link.sessionId);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#following[Symbol.dispose]();
    await this.#queue.pending();
    for (const { app } of this.#shared.values()) app[Symbol.dispose]();
    this.#shared.clear();
    await this.#sync();
  }
}

/** A name in Host is somebody else's, pointed at this computer. */
function plainOrigin(host: string): string | null {
  const url = URL.parse(`http://${host}`);
  return url && (isIP(url.hostname) || url.hostname === 'localhost') ? url.origin : null;
}

function cannotListen(place: string, error: unknown): Problem {
  const why = {
    EADDRINUSE: 'another program is using it',
    EADDRNOTAVAIL: 'this computer does not have that address now',
  }[errnoOf(error) ?? ''];
  return {
    code: 'port',
    message: `The link cannot listen on ${place}: ${why ?? messageOf(error)}.`,
    fix: 'Choose another address.',
  };
}
