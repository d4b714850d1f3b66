import { once } from 'node:events';
import { constants, type ServerHttp2Stream } from 'node:http2';
import net from 'node:net';
import { HATCH, TUNNEL } from './layout.ts';

/** Dev servers bind either loopback address, depending on what `localhost` resolves to. */
const LOOPBACKS = ['127.0.0.1', '::1'];

async function connect(options: net.NetConnectOpts): Promise<net.Socket | null> {
  const socket = net.connect({ ...options, allowHalfOpen: true }).on('error', () => {});
  return once(socket, 'connect').then(
    () => socket,
    () => null,
  );
}

async function dial(port: number): Promise<net.Socket | null> {
  for (const host of LOOPBACKS) {
    const socket = await connect({ host, port, noDelay: true });
    if (socket) return socket;
  }
  return null;
}

/** Carries one TCP connection to a port inside: through the hatch if there is a key and it opens, else on the stream. */
export async function tunnel(stream: ServerHttp2Stream, port: number, key?: string): Promise<void> {
  const socket = await dial(port);
  const hatch = socket && key ? await connect({ path: HATCH }) : null;
  if (stream.destroyed || socket?.destroyed) {
    for (const each of [socket, hatch]) each?.destroy();
    return stream.close(constants.NGHTTP2_CONNECT_ERROR);
  }
  if (!socket) return stream.respond({ ':status': TUNNEL.nothingListens }, { endStream: true });
  if (hatch && key) {
    stream.respond({ ':status': TUNNEL.throughHatch }, { endStream: true });
    hatch.write(key);
    socket.on('close', () => hatch.destroySoon());
    hatch.on('close', () => socket.destroySoon());
    return void socket.pipe(hatch).pipe(socket);
  }
  stream.respond({ ':status': TUNNEL.onStream });
  socket.on('error', () => stream.close(constants.NGHTTP2_CONNECT_ERROR));
  stream.on('close', () => (stream.rstCode ? socket.destroy() : socket.destroySoon()));
  socket.pipe(stream).pipe(socket);
}
