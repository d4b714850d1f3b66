import { once } from 'node:events';
import { constants, type ServerHttp2Stream } from 'node:http2';
import net from 'node:net';

/** Dev servers bind either loopback address, depending on what `localhost` resolves to. */
const LOOPBACKS = ['127.0.0.1', '::1'];

async function dial(port: number): Promise<net.Socket | null> {
  for (const host of LOOPBACKS) {
    const socket = net.connect({ host, port, allowHalfOpen: true, noDelay: true });
    try {
      await once(socket, 'connect');
      return socket;
    } catch {
      // Nothing listens on this address.
    }
  }
  return null;
}

/** Carries one TCP connection to a port inside. Status 502 says that nothing listens. */
export async function tunnel(stream: ServerHttp2Stream, port: number): Promise<void> {
  const socket = await dial(port);
  if (stream.destroyed) return void socket?.destroy();
  if (!socket) return stream.respond({ ':status': 502 }, { endStream: true });
  stream.respond({ ':status': 200 });
  socket.on('error', () => stream.close(constants.NGHTTP2_CONNECT_ERROR));
  stream.on('close', () => (stream.rstCode ? socket.destroy() : socket.destroySoon()));
  socket.pipe(stream).pipe(socket);
}
