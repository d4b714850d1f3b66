import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { applyWSSHandler } from '@trpc/server/adapters/ws';
import { WebSocketServer } from 'ws';
import { BerthError, errnoOf, type ProblemCode } from '../common/errors.ts';
import type { Events } from '../model/events.ts';
import { admitted, checkPeer } from '../network/peer.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { urlOf as workbenchUrl } from '../store/address.ts';
import type { PreferenceStore } from '../store/preferences.ts';
import { hasToken, isOwnRequest } from './access.ts';
import type { ByteEndpoint, SocketEndpoint } from './endpoint.ts';
import { pageServer } from './pages.ts';
import type { Api } from './router.ts';
import { Tickets } from './tickets.ts';
import { problemOfRequest } from './trpc.ts';

const STATUS: Partial<Record<ProblemCode, number>> = {
  invalid: 400,
  'not-found': 404,
  conflict: 409,
  stale: 412,
  'too-large': 413,
};

export interface Served {
  api: Api;
  bytes: Map<string, ByteEndpoint>;
  streams: Map<string, SocketEndpoint>;
  sandboxes: Sandboxes;
  preferences: PreferenceStore;
  events: Events;
}

/** Serves the API and the renderer on loopback. With no port given it takes the last one, if that is free. */
export async function serveApi(
  { api, bytes, streams, sandboxes, preferences, events }: Served,
  options: { port?: number; quit(): Promise<void> },
) {
  const token = randomBytes(32).toString('base64url');
  const pages = pageServer();
  const tickets = new Tickets();
  const sockets = new WebSocketServer({ noServer: true });
  const calls = new WebSocketServer({ noServer: true });
  applyWSSHandler({
    wss: calls,
    router: api,
    createContext({ res: socket }) {
      const client = new AbortController();
      socket.once('close', () => client.abort());
      return { sandboxes, gone: client.signal };
    },
  });
  const urlOf = (request: http.IncomingMessage) =>
    URL.parse(request.url ?? '', 'http://berth') ?? new URL('http://berth');

  async function redeem(query: URLSearchParams, response: http.ServerResponse) {
    // On Linux another user can read the ticket in the browser's arguments, and could be here first.
    checkPeer(response.req.socket);
    if (!(await admitted(response.req.socket))) return;
    response.setHeader('cache-control', 'no-store');
    if (tickets.redeem(query.get('ticket') ?? ''))
      response.writeHead(303, { location: workbenchUrl({ port, token }, query.get('folder')) }).end();
    else
      response
        .writeHead(410, { 'content-type': 'text/plain' })
        .end('This link works only once. Open the address that `berth` printed.');
  }

  const server = http.createServer(async (request, response) => {
    response.setHeader('x-content-type-options', 'nosniff');
    if (!isOwnRequest(request.headers, port)) return response.writeHead(403).end();
    const { pathname, searchParams } = urlOf(request);
    if (pathname === '/open') return redeem(searchParams, response);
    if (!pathname.startsWith('/api')) return pages(request, response);
    if (!hasToken(request.headers, token)) return response.writeHead(401).end();
    response.setHeader('cache-control', 'no-store');
    try {
      const endpoint = bytes.get(pathname);
      if (endpoint) await endpoint(searchParams, request, response);
      else if (pathname === '/api/quit' && request.method === 'POST')
        response.writeHead(204).end(options.quit);
      else if (pathname === '/api/ticket' && request.method === 'POST') response.end(tickets.issue());
      // This tells a client that its token is good.
      else response.writeHead(pathname === '/api' ? 204 : 404).end();
    } catch (error) {
      if (response.headersSent) return response.destroy();
      const problem = problemOfRequest(error);
      response
        .writeHead(STATUS[problem.code] ?? 500, { 'content-type': 'application/json' })
        .end(JSON.stringify(problem));
    }
  });

  server.on('upgrade', (request, connection, head) => {
    const { pathname, searchParams } = urlOf(request);
    const endpoint = streams.get(pathname);
    if (
      !isOwnRequest(request.headers, port) ||
      !hasToken(request.headers, token) ||
      !(endpoint || pathname === '/api')
    ) {
      return connection.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    }
    (endpoint ? sockets : calls).handleUpgrade(request, connection, head, async (socket) => {
      socket.on('error', () => socket.terminate());
      if (!endpoint) return void calls.emit('connection', socket, request);
      try {
        await endpoint(searchParams, socket);
      } catch (error) {
        socket.send(JSON.stringify({ problem: problemOfRequest(error) }));
        socket.close();
      }
    });
  });

  const listen = (wanted: number) => once(server.listen(wanted, '127.0.0.1'), 'listening');
  await listen(options.port ?? Number(preferences.get('api-port') ?? 0)).catch((error) => {
    if (options.port === undefined) return listen(0);
    const why = errnoOf(error) === 'EADDRINUSE' ? 'another program is using it' : errnoOf(error);
    throw new BerthError('port', `Berth cannot listen on port ${options.port}: ${why}.`, {
      fix: 'Choose another with --port.',
    });
  });
  const { port } = server.address() as AddressInfo;
  preferences.set('api-port', port);
  events.emit('apiStarted');

  return {
    port,
    token,
    clients: () => calls.clients.size + sockets.clients.size,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
      for (const socket of [...calls.clients, ...sockets.clients]) socket.terminate();
    },
  };
}
