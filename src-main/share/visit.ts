import type { IncomingMessage, ServerResponse } from 'node:http';
import type net from 'node:net';
import type { Artifacts } from '../artifacts/artifacts.ts';
import { problemOf } from '../common/errors.ts';
import type { Events } from '../model/events.ts';
import type { ShareLink } from '../model/shareLink.ts';
import type { Listening } from '../preview/listening.ts';
import { sendNotice } from '../preview/notices.ts';
import type { Pages } from '../preview/pages.ts';
import type { Ports } from '../preview/ports.ts';
import type { PortProxy } from '../preview/proxy.ts';
import { isNavigation } from '../preview/requests.ts';
import type { Site } from '../preview/site.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { AppSettings } from '../store/appSettings.ts';
import type { PreferenceStore } from '../store/preferences.ts';
import type { SessionStore } from '../store/sessions.ts';
import { FileGuard } from './fileGuard.ts';
import { judge } from './filePolicy.ts';
import { PORT_PATH, SHARE_PATH } from './paths.ts';

export interface ShareNeeds {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  ports: Ports;
  listening: Listening;
  pages: Pages;
  artifacts: Artifacts;
  appSettings: AppSettings;
  preferences: PreferenceStore;
}

/** What visitors can reach: the HTTP ports of the session's services, and no other exposed port. */
export function sharedPorts(
  { sessions, ports }: ShareNeeds,
  { sessionId, previewPort }: Pick<ShareLink, 'sessionId' | 'previewPort'>,
) {
  const http = ports.exposed(sessionId).flatMap(({ port, kind }) => (kind === 'http' ? port : []));
  const services = Object.entries(sessions.get(sessionId).settings.services).flatMap(
    ([name, { port, frontend = false }]) => (port && http.includes(port) ? { name, port, frontend } : []),
  );
  if (services.some(({ frontend }) => frontend) || !previewPort || !http.includes(previewPort))
    return services;
  const name = services.find(({ port }) => port === previewPort)?.name ?? 'app';
  return [
    { name, port: previewPort, frontend: true },
    ...services.filter(({ port }) => port !== previewPort),
  ];
}

/** How a request came in: the origin that the visitor sees, and the frontend that they chose. */
export interface RequestOrigin {
  origin: string;
  frontend: number | undefined;
}

/** The app behind one link, for visitors who have shown that they hold it. */
export class SharedApp {
  readonly #open = new Map<number, { proxy: PortProxy; guard: FileGuard }>();
  /** Ended on revoking. */
  readonly #connections = new Set<net.Socket>();

  constructor(
    private readonly needs: ShareNeeds,
    private readonly link: ShareLink,
  ) {}

  track(socket: net.Socket): void {
    if (this.#connections.has(socket)) return;
    this.#connections.add(socket);
    socket.once('close', () => this.#connections.delete(socket));
  }

  /** The port that a request is for. Takes a port's prefix off its address. */
  #route(request: IncomingMessage, { origin, frontend }: RequestOrigin) {
    const { sessions, sandboxes, ports } = this.needs;
    const id = this.link.sessionId;
    const shared = sharedPorts(this.needs, this.link);
    const frontends = shared.filter((each) => each.frontend);
    const main = (frontends.find(({ port }) => port === frontend) ?? frontends[0])?.port;
    const [, prefix = '', named] =
      new RegExp(`^(${PORT_PATH}(\\d+))(?=[/?]|$)`).exec(request.url ?? '') ?? [];
    const port = named ? Number(named) : main;
    if (!port || !shared.some((each) => each.port === port) || sessions.get(id).status !== 'active')
      return null;
    request.url = request.url?.slice(prefix.length).replace(/^(?!\/)/, prefix ? '/' : '');

    const open = this.#open.get(port) ?? {
      proxy: ports.proxy(id, port),
      guard: new FileGuard(() => sandboxes.of(id).handle),
    };
    this.#open.set(port, open);
    const origins = Object.fromEntries(
      shared.map((each) => [each.port, each.port === main ? origin : origin + PORT_PATH + each.port]),
    );
    // Dev servers refuse a tunnel's host name, so the app is told that this is localhost.
    const site: Site = { origins, framers: [], bridge: false, wakes: false, asLocalhost: true };
    return { ...open, site, prefix };
  }

  async request(request: IncomingMessage, response: ServerResponse, entrance: RequestOrigin): Promise<void> {
    const page = isNavigation(request.headers);
    const refuse = (status: number, title: string, text?: string) =>
      sendNotice(response, { status, title, text }, page);
    const { status, state } = this.needs.sessions.get(this.link.sessionId);
    if (page && (status !== 'active' || state.kind !== 'ready')) {
      // The visitor's own page wakes the sandbox, or says why it does not.
      const location = `${SHARE_PATH}?route=${encodeURIComponent(request.url ?? '/')}`;
      return void response.writeHead(303, { location, 'cache-control': 'no-store' }).end();
    }
    const route = this.#route(request, entrance);
    if (!route) return refuse(404, 'This link does not share that.');
    // One would outlive the visit, and see the secret when the link is next opened.
    if (request.headers['service-worker'])
      return refuse(403, 'A shared app cannot install a service worker.');
    try {
      if (!(await route.guard.admit(request, response, route.prefix))) {
        return refuse(
          403,
          "This link does not share the project's files.",
          'Only those that the app refers to, or keeps in a public folder, are served.',
        );
      }
    } catch (error) {
      return refuse(
        503,
        problemOf(error).code === 'conflict' ? 'The preview is not running.' : 'The preview failed.',
      );
    }
    await route.proxy.request(route.site, request, response);
  }

  upgrade(request: IncomingMessage, socket: net.Socket, head: Buffer, entrance: RequestOrigin): void {
    const route = this.#route(request, entrance);
    // A server that takes no WebSocket there answers as to a plain request, and that answer is not watched.
    if (!route || judge(request.url ?? '', () => false).kind !== 'unless-file') return void socket.destroy();
    const write = socket.write.bind(socket);
    socket.write = (first: string | Uint8Array) => {
      socket.write = write;
      return String(first).startsWith('HTTP/1.1 101') ? write(first) : !socket.destroy();
    };
    if (/vite-hmr/.test(request.headers['sec-websocket-protocol'] ?? '')) {
      // Updates flow to the page. The other way, this socket takes calls that read modules.
      socket.pipe = (upstream) => {
        socket.on('end', () => socket.destroy()).resume();
        return upstream;
      };
    }
    route.proxy.upgrade(route.site, request, socket, head);
  }

  [Symbol.dispose](): void {
    for (const socket of this.#connections) socket.destroy();
    for (const { proxy } of this.#open.values()) proxy[Symbol.dispose]();
  }
}
