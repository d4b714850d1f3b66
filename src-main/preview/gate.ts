import http from 'node:http';
import type net from 'node:net';
import { admitted } from '../network/peer.ts';
import { STREAM_WINDOW_BYTES } from '../protocol/layout.ts';
import { sendNotice } from './notices.ts';
import type { PortProxy } from './proxy.ts';
import type { Site } from './site.ts';
import { MAX_HEADER_BYTES } from './upstream.ts';

/** Serves connections as HTTP. `siteOf` gives `null` for a foreign Host, which is how DNS rebinding arrives. */
export function httpGate(
  proxy: PortProxy,
  siteOf: (host: string) => Site | null,
): (socket: net.Socket) => void {
  const find = (request: http.IncomingMessage) => siteOf(request.headers.host?.toLowerCase() ?? '');
  // No time-out, since an upload or a first compile may take any time.
  const server = http.createServer(
    { requestTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES, highWaterMark: STREAM_WINDOW_BYTES },
    async (request, response) => {
      const site = find(request);
      if (site) void proxy.request(site, request, response);
      else if (await admitted(request.socket))
        sendNotice(response, { status: 421, title: 'This address belongs to another host name.' }, false);
    },
  );
  server.on('upgrade', async (request, socket, head) => {
    if (!(await admitted(request.socket))) return;
    const site = find(request);
    if (site) proxy.upgrade(site, request, socket as net.Socket, head);
    else socket.end('HTTP/1.1 421 Misdirected Request\r\n\r\n', () => socket.destroy());
  });
  return (socket) => void server.emit('connection', socket);
}
