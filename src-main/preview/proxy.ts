import http from 'node:http';
import type net from 'node:net';
import { createProxyServer } from 'http-proxy-3';
import { problemOf } from '../common/errors.ts';
import type { Handle } from '../sandbox/handle.ts';
import { agentFor } from './upstream.ts';

export interface ProxyTarget {
  slug: string;
  port: number;
  hostPort: number;
  handle: () => Handle;
}

/** An HTTP server for one exposed port. It is handed its connections, and serves nothing of Berth's API. */
export function createPreviewProxy({ slug, port, hostPort, handle }: ProxyTarget) {
  const agent = agentFor(handle, port);
  // Host and Origin pass unchanged: frameworks compare them.
  const proxy = createProxyServer({ target: `http://localhost:${port}`, agent, preserveHeaderKeyCase: true });
  const hosts = [`${slug}.localhost`, 'localhost', '127.0.0.1', '[::1]'].map((name) => `${name}:${hostPort}`);
  const isOurs = (request: http.IncomingMessage) => hosts.includes(request.headers.host?.toLowerCase() ?? '');

  proxy.on('proxyRes', (reply, _request, response) => {
    reply.on('error', () => response.destroy());
  });
  const server = http.createServer({ requestTimeout: 0 }, (request, response) => {
    const refuse = (status: number, text: string) => {
      if (response.headersSent) return void response.destroy();
      response
        .writeHead(status, { 'content-type': 'text/plain; charset=utf-8', 'cache-control': 'no-store' })
        .end(text);
    };
    if (!isOurs(request)) return refuse(421, 'This address belongs to another host name.');
    proxy.web(request, response, {}, (error) => refuse(502, problemOf(error).message));
  });
  server.on('upgrade', (request, socket, head) => {
    if (isOurs(request)) proxy.ws(request, socket as net.Socket, head, {}, () => socket.destroy());
    else socket.destroy();
  });
  return {
    accept: (socket: net.Socket) => void server.emit('connection', socket),
    [Symbol.dispose]: () => agent.destroy(),
  };
}
