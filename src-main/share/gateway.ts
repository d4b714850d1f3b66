import { once } from 'node:events';
import http from 'node:http';
import type net from 'node:net';
import sirv from 'sirv';
import { WebSocketServer } from 'ws';
import { steadyNow } from '../common/clock.ts';
import { distFile } from '../common/installation.ts';
import type { ShareLink } from '../model/shareLink.ts';
import { sendNotice } from '../preview/notices.ts';
import { isNavigation } from '../preview/requests.ts';
import type { FailedAttempts } from './guesses.ts';
import { serveVisitor } from './live.ts';
import { COOKIE_PREFIX, LINK_PATH, PORT_PATH, SHARE_PATH, splitCookies } from './paths.ts';
import { sameSecret, ticketOf } from './secrets.ts';
import type { SharedApp, ShareNeeds } from './visit.ts';

/** Far above a few visitors' needs. */
const MAX_CONNECTIONS = 512;
/** The longest that browsers keep a cookie. */
const COOKIE_SECONDS = 400 * 24 * 3600;

const PAGE_POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'self'; base-uri 'none'; form-action 'none'";

export interface ServedLinks {
  /** The links that this listener serves. */
  links(): { link: ShareLink; app: SharedApp }[];
  /** The origin that a request with this Host was made to, or `null` for a foreign one. */
  originFor(host: string): string | null;
  opened(link: ShareLink): void;
  guesses: FailedAttempts;
}

/** Listens for visitors. Nothing passes without a link's secret or the cookie that it was traded for. */
export async function openGateway(
  needs: ShareNeeds,
  served: ServedLinks,
  host: string,
  port: number,
): Promise<Disposable> {
  const [ticketCookie, frontendCookie] = [`${COOKIE_PREFIX}${port}`, `${COOKIE_PREFIX}${port}-frontend`];
  const live = new WebSocketServer({ noServer: true, maxPayload: 64 });
  const pages = sirv(distFile('visitor'), {
    dev: true,
    setHeaders: (response) =>
      response
        .setHeader('content-security-policy', PAGE_POLICY)
        .setHeader('cache-control', 'private, no-cache'),
  });

  /** Who this is. Berth's cookies are taken off the request, so the app never sees them. */
  function admit(request: http.IncomingMessage) {
    const origin = served.originFor(request.headers.host ?? '');
    const { own, rest } = splitCookies(request.headers.cookie);
    if (rest) request.headers.cookie = rest;
    else delete request.headers.cookie;
    const found = served.links().find(({ link }) => sameSecret(ticketOf(link), own.get(ticketCookie) ?? ''));
    return origin && found
      ? { ...found, origin, frontend: Number(own.get(frontendCookie)) || undefined }
      : null;
  }

  function redeemLink(request: http.IncomingMessage, response: http.ServerResponse, secret: string) {
    const from = request.socket.remoteAddress ?? '';
    if (served.guesses.exhausted(from, steadyNow())) {
      return sendNotice(
        response.setHeader('retry-after', '60'),
        { status: 429, title: 'Too many tries', text: 'Wait a minute, then open the link again.' },
        true,
      );
    }
    const origin = served.originFor(request.headers.host ?? '');
    const { link } = served.links().find((each) => sameSecret(each.link.secret, secret)) ?? {};
    if (!link || !origin) {
      served.guesses.noteWrong(from, steadyNow());
      return turnAway(request, response);
    }
    const attributes = `Path=/; HttpOnly; SameSite=Lax; Max-Age=${COOKIE_SECONDS}${origin.startsWith('https:') ? '; Secure' : ''}`;
    const before = splitCookies(request.headers.cookie).own.get(ticketCookie);
    // A tunnel shows all sessions at one origin, and one app must not find what another left there.
    if (before && before !== ticketOf(link)) response.setHeader('clear-site-data', '"cache", "storage"');
    response.writeHead(303, {
      location: SHARE_PATH,
      'set-cookie': `${ticketCookie}=${ticketOf(link)}; ${attributes}`,
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-store',
    });
    response.end();
  }

  const turnAway = (request: http.IncomingMessage, response: http.ServerResponse) =>
    sendNotice(
      response,
      { status: 404, title: 'This link does not work', text: 'It may have been revoked. Ask for a new one.' },
      isNavigation(request.headers),
    );

  const server = http.createServer({ requestTimeout: 0, headersTimeout: 30_000 }, (request, response) => {
    const url = request.url ?? '';
    response.setHeader('x-robots-tag', 'noindex');
    if (url.startsWith(LINK_PATH))
      return redeemLink(request, response, url.slice(LINK_PATH.length).split('?')[0] ?? '');
    const visit = admit(request);
    if (!visit) return turnAway(request, response);
    visit.app.track(request.socket);
    const fail = () => response.destroy();
    if (!url.startsWith(SHARE_PATH) || url.startsWith(PORT_PATH))
      return void visit.app.request(request, response, visit).catch(fail);

    const [, what, which = ''] = /^(artifact|frontend)\/(\w+)$/.exec(url.slice(SHARE_PATH.length)) ?? [];
    if (what === 'artifact')
      return void needs.artifacts.serve(visit.link.sessionId, which, response).catch(fail);
    if (what === 'frontend') {
      return response
        .writeHead(204, {
          'set-cookie': `${frontendCookie}=${Number(which)}; Path=/; HttpOnly; SameSite=Lax`,
          'cache-control': 'no-store',
        })
        .end();
    }
    request.url = url.slice(SHARE_PATH.length - 1);
    pages(request, response);
  });

  server.on('upgrade', (request, socket: net.Socket, head) => {
    socket.on('error', () => {});
    const visit = admit(request);
    if (!visit || request.headers.origin !== visit.origin)
      return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n', () => socket.destroy());
    visit.app.track(socket);
    if (request.url !== `${SHARE_PATH}live`) return visit.app.upgrade(request, socket, head, visit);
    live.handleUpgrade(request, socket, head, (visitor) => {
      // Not when the link is fetched: chat apps fetch links to draw their cards.
      served.opened(visit.link);
      serveVisitor(needs, visit.link, visitor);
    });
  });

  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), 'listening');
  return {
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
