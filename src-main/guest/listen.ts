import { once } from 'node:events';
import net from 'node:net';
import { BerthError, messageOf } from '../common/errors.ts';
import { MAX_LISTENER_CONNECTIONS } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';
import type { Source } from './tunnel.ts';

/** Connections that were made inside the sandbox, and that the host has not taken yet. */
const waiting = new Map<number, net.Socket>();
let lastNumber = 0;

/** The connection of this number, for the host to carry. `null` if it is gone. */
export function takeConnection(number: number): Source | null {
  const socket = waiting.get(number);
  waiting.delete(number);
  return socket ? { socket, sendTo: (host) => void socket.pipe(host) } : null;
}

export const listenHandlers = {
  async 'ports.listen'({ address, port }, io) {
    const sockets = new Set<net.Socket>();
    const server = net.createServer(
      { allowHalfOpen: true, noDelay: true, pauseOnConnect: true },
      (socket) => {
        const connection = ++lastNumber;
        waiting.set(
          connection,
          socket.on('error', () => {}),
        );
        sockets.add(socket);
        socket.on('close', () => {
          waiting.delete(connection);
          sockets.delete(socket);
        });
        void io.emit({ connection });
      },
    );
    server.maxConnections = MAX_LISTENER_CONNECTIONS;
    try {
      await once(server.listen(port, address), 'listening').catch((error) => {
        throw new BerthError('port', `The sandbox cannot listen on ${address}:${port}.`, {
          detail: messageOf(error),
        });
      });
      await io.emit({ port: (server.address() as net.AddressInfo).port });
      if (!io.signal.aborted) await once(io.signal, 'abort');
    } finally {
      server.close();
      for (const socket of sockets) socket.destroy();
    }
  },
} satisfies Partial<Handlers>;
