import { once } from 'node:events';
import net from 'node:net';
import { errnoOf } from '../common/errors.ts';
import { STREAM_WINDOW_BYTES } from '../protocol/layout.ts';
import { admitted, checkPeer } from './peer.ts';

/**
 * Listens on both loopback addresses, because a browser tries either for a name under
 * `.localhost`. Disposing also ends the open connections. Other users' connections are turned away; where `early`
 * says so, `accept` is called before that is known, and has to await `admitted` itself.
 */
export async function listenOnLoopback(
  port: number,
  accept: (socket: net.Socket) => void,
  early = () => false,
): Promise<Disposable> {
  using stack = new DisposableStack();
  const sockets = new Set<net.Socket>();
  stack.defer(() => {
    for (const socket of sockets) socket.destroy();
  });
  for (const host of ['127.0.0.1', '::1']) {
    const server = net.createServer(
      { allowHalfOpen: true, noDelay: true, highWaterMark: STREAM_WINDOW_BYTES },
      async (socket) => {
        sockets.add(socket);
        socket.on('close', () => sockets.delete(socket)).on('error', () => {});
        checkPeer(socket);
        if (early() || ((await admitted(socket)) && !socket.destroyed)) accept(socket);
      },
    );
    try {
      await once(server.listen({ host, port }), 'listening');
      stack.defer(() => void server.close());
    } catch (error) {
      const noIpv6 = host === '::1' && ['EADDRNOTAVAIL', 'EAFNOSUPPORT'].includes(errnoOf(error) ?? '');
      if (!noIpv6) throw error;
    }
  }
  return stack.move();
}
