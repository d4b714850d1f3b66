import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { BerthError } from '../common/errors.ts';
import type { Io } from './op.ts';

/** A loopback address that no port map reaches, so the relay is never offered as a preview. */
export const RELAY_HOST = '127.0.0.2';

const waiting = new Map<number, { request: http.IncomingMessage; response: http.ServerResponse }>();
let count = 0;

function exchangeOf(number: number) {
  const found = waiting.get(number);
  if (!found) throw new BerthError('cancelled', 'The request was given up.');
  return found;
}

/** Takes HTTP requests inside the sandbox and leaves it to the host to answer them. */
export const relayOps = {
  async 'relay.listen'(_: null, io: Io) {
    const server = http.createServer((request, response) => {
      const number = ++count;
      waiting.set(number, { request, response });
      response.on('close', () => {
        waiting.delete(number);
        void io.emit({ kind: 'closed', number });
      });
      void io.emit({ kind: 'request', number, method: request.method, url: request.url });
    });
    try {
      await once(server.listen(0, RELAY_HOST), 'listening');
      await io.emit({ kind: 'listening', port: (server.address() as AddressInfo).port });
      if (!io.signal.aborted) await once(io.signal, 'abort');
    } finally {
      server.close();
      server.closeAllConnections();
    }
  },

  async 'relay.read'({ number }: { number: number }, io: Io) {
    for await (const chunk of exchangeOf(number).request) await io.write(chunk);
  },

  async 'relay.reply'({ number, status, type }: { number: number; status: number; type: string }, io: Io) {
    await pipeline(io.body, exchangeOf(number).response.writeHead(status, { 'content-type': type }));
  },
};
