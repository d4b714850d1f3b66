import type { IncomingMessage, ServerResponse } from 'node:http';
import type net from 'node:net';
import { createProxyServer } from 'http-proxy-3';
import { z } from 'zod';
import { BerthError, problemOf } from '../common/errors.ts';
import { readAll } from '../common/streams.ts';
import { notReady } from '../model/sandboxState.ts';
import { admitted } from '../network/peer.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { type Notice, sendNotice } from './notices.ts';
import type { PageAccess } from './policy.ts';
import { refusesHost } from './refusals.ts';
import { relay, type Use } from './relay.ts';
import { type Exchange, headersForBrowser } from './replies.ts';
import { headersForApp, isForeign, isNavigation, isVisit } from './requests.ts';
import { OWN_PATH, type Site } from './site.ts';
import { agentFor } from './upstream.ts';
import { wakeForVisitor } from './waking.ts';

const MAX_REPORT_BYTES = 64 * 1024;
const MAX_SERVICE_WORKERS = 100;

const reportSchema = z.object({
  'csp-report': z.object({ 'blocked-uri': z.string(), 'effective-directive': z.string().optional() }),
});

/** One port of one session, as it is at the time of each call. */
export interface Target {
  port: number;
  sandbox(): Sandbox;
  isListening(): boolean;
  reach(): PageAccess;
  asLocalhost(): boolean;
  /** A page was stopped from reaching this address. */
  blocked(address: string): void;
  /** The app turned a request down for its Host or Origin. */
  refusedHost(): void;
}

/**
 * Serves HTTP and WebSockets for one port, and nothing of Berth's API. The caller has checked Host
 * and who may come in, and says with each request how the session appears from there.
 */
export class PortProxy {
  readonly #agent;
  readonly #proxy;
  readonly #exchanges = new WeakMap<IncomingMessage, Exchange>();
  /** Their addresses: the HTML that they fetch is shown as a page later. */
  readonly #serviceWorkers = new Set<string>();

  constructor(private readonly target: Target) {
    this.#agent = agentFor(() => target.sandbox().handle, target.port);
    this.#proxy = createProxyServer({
      target: `http://localhost:${target.port}`,
      agent: this.#agent,
      // The path goes on as it came, and is not normalised.
      toProxy: true,
      selfHandleResponse: true,
    });
    // A client's own failures come this way, and the library throws those that nobody hears.
    this.#proxy.on('error', (_error, _request, client) => client.destroy());
    this.#proxy.on('proxyRes', (reply, request, response) => this.#answer(reply, request, response));
    this.#proxy.on('proxyReqWs', (upgrade, request, socket) => {
      const giveUp = () => upgrade.destroy();
      socket.once('end', giveUp).once('close', giveUp);
      // Ahead of the library's listener, which writes the headers out.
      upgrade.prependListener('upgrade', (reply, upstream) => {
        socket.off('end', giveUp).once('close', () => upstream.destroy());
        const exchange = this.#exchanges.get(request);
        const cookies = exchange && headersForBrowser(reply.headers, exchange)['set-cookie'];
        if (cookies) reply.headers['set-cookie'] = [cookies].flat();
      });
    });
  }

  async request(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, method = '', url = '' } = request;
    const allowed = admitted(request.socket);
    const tell = async (notice: Notice) =>
      !(await allowed) || response.headersSent
        ? void response.destroy()
        : sendNotice(response, notice, isNavigation(headers));
    if (!url.startsWith('/')) return tell({ status: 400, title: 'This is not a proxy for other hosts.' });
    if (isForeign(method, headers, site.origins))
      return tell({ status: 403, title: 'Another site cannot use this preview.' });
    try {
      if (url.startsWith(OWN_PATH))
        return (await allowed) ? await this.#serveOwn(site, request, response) : undefined;
      const sandbox = this.target.sandbox();
      const visit = site.wakes && isVisit(headers);
      // Finding out whose connection this is takes about as long as waking, so the two run side by side.
      if (visit) await wakeForVisitor(sandbox);
      if (!(await allowed)) return;
      // A frozen server would take the request and never answer.
      if (sandbox.state.kind !== 'ready') {
        const { message: title, fix: text } = notReady(sandbox.state).problem;
        const starting = sandbox.state.kind === 'preparing';
        return tell({ status: 503, waits: true, ...(starting ? this.#starting() : { title, text }) });
      }
      if (response.destroyed) return;
      this.#prepare(site, request);
      this.#proxy.web(request, response, {}, (error) => {
        // A server that died looks to the browser as it would on localhost, and so it tries again where it may.
        if (!(error instanceof BerthError)) return response.destroy();
        tell({
          status: visit ? 503 : 502,
          waits: true,
          ...(visit ? this.#starting() : { title: error.message }),
        });
      });
    } catch (error) {
      const { message, fix } = problemOf(error);
      tell({ status: 503, title: message, text: fix, waits: true });
    }
  }

  upgrade(site: Site, request: IncomingMessage, socket: net.Socket, head: Buffer): void {
    const refuse = (status: string) => void socket.end(`HTTP/1.1 ${status}\r\n\r\n`, () => socket.destroy());
    socket.on('error', () => {});
    if (!request.url?.startsWith('/') || isForeign('POST', request.headers, site.origins))
      return refuse('403 Forbidden');
    if (this.target.sandbox().state.kind !== 'ready') return refuse('503 Service Unavailable');
    this.#prepare(site, request);
    this.#proxy.ws(request, socket, head, {}, () => socket.destroy());
  }

  #starting() {
    const text = `Nothing is listening on port ${this.target.port} yet. This page loads by itself when the server is up.`;
    return { title: 'Starting preview', text };
  }

  #prepare(site: Site, request: IncomingMessage): void {
    const { port } = this.target;
    const asked = request.headers;
    this.#exchanges.set(request, { site, port, reach: this.target.reach(), asked });
    const asLocalhost = site.asLocalhost || this.target.asLocalhost();
    request.headers = headersForApp(asked, { port, origins: site.origins, asLocalhost });
    if (asked['service-worker'] && this.#serviceWorkers.size < MAX_SERVICE_WORKERS)
      this.#serviceWorkers.add(`${site.origins[port]}${request.url}`);
  }

  #purposeOf(headers: IncomingMessage['headers']): Use {
    // A module worker's imports have the same destination, but another mode.
    if (/worker$/.test(String(headers['sec-fetch-dest'])) && headers['sec-fetch-mode'] !== 'cors')
      return 'worker';
    return isNavigation(headers) || this.#serviceWorkers.has(headers.referer ?? '') ? 'page' : 'other';
  }

  #answer(reply: IncomingMessage, request: IncomingMessage, response: ServerResponse): void {
    const exchange = this.#exchanges.get(request);
    if (!exchange) return;
    const { site, port, asked } = exchange;
    try {
      relay(reply, response, exchange, request.method === 'HEAD' ? 'other' : this.#purposeOf(asked));
    } catch {
      // A status or header that Node reads but will not write.
      return void response.destroy();
    }
    if ((reply.statusCode ?? 0) < 400 || !site.bridge || this.target.asLocalhost()) return;
    const headers = headersForApp(asked, { port, origins: site.origins, asLocalhost: true });
    const page = request.method === 'GET' && isNavigation(asked);
    refusesHost(reply, page ? { agent: this.#agent, port, path: request.url, headers } : null).then(
      (refused) => refused && this.target.refusedHost(),
      () => {},
    );
  }

  async #serveOwn(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const sandbox = this.target.sandbox();
    const ready = sandbox.state.kind === 'ready';
    const done = (status: number) => void response.writeHead(status, { 'cache-control': 'no-store' }).end();
    switch (`${request.method} ${request.url?.slice(OWN_PATH.length)}`) {
      case 'GET up':
        return done(ready && this.target.isListening() ? 204 : 202);
      case 'POST viewing':
        if (ready) sandbox.holds.take('viewer')[Symbol.dispose]();
        return done(204);
      case 'POST blocked': {
        const body = await readAll(
          request,
          MAX_REPORT_BYTES,
          () => new BerthError('too-large', 'The report is too large.'),
        );
        const report = reportSchema.parse(JSON.parse(body.toString()))['csp-report'];
        if (site.bridge && report['effective-directive'] !== 'frame-ancestors')
          this.target.blocked(report['blocked-uri']);
        return done(204);
      }
      default:
        return done(404);
    }
  }

  [Symbol.dispose](): void {
    this.#agent.destroy();
  }
}
