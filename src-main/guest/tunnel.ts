import { constants, type ServerHttp2Stream } from 'node:http2';
import type net from 'node:net';
import type { Writable } from 'node:stream';
import { TUNNEL } from '../protocol/layout.ts';
import { connect, connected, openHostSocket } from './host.ts';

/** Dev servers bind either loopback address, depending on what `localhost` resolves to. */
const LOOPBACKS = ['127.0.0.1', '::1'];
/** Each connection reads into one buffer again and again; a new one for each read costs more than the copying. */
const BUFFER_BYTES = 128 * 1024;

/** A connection inside the sandbox, which reads nothing until it is told where to send it. */
export interface Source {
  socket: net.Socket;
  sendTo(host: Writable): void;
}

export async function dial(port: number): Promise<Source | null> {
  const buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  let sink: Writable;
  for (const host of LOOPBACKS) {
    const callback = (length: number) => {
      sink.write(buffer.subarray(0, length), (error) => waits && !error && socket.resume());
      const waits = sink.writableLength > 0 || !sink.writable;
      return !waits;
    };
    const socket = connect({ host, port, noDelay: true, onread: { buffer, callback } }).pause();
    const sendTo = (to: Writable) => {
      sink = to;
      socket.on('end', () => to.end()).resume();
    };
    if (await connected(socket)) return { socket, sendTo };
  }
  return null;
}

/** Carries one TCP connection to the host: through its socket if there is a key and it opens, else on the stream. */
export async function tunnel(stream: ServerHttp2Stream, app: Source | null, key?: string): Promise<void> {
  const direct = app && (await openHostSocket(key));
  if (stream.destroyed || app?.socket.destroyed) {
    for (const each of [app?.socket, direct]) each?.destroy();
    return stream.close(constants.NGHTTP2_CONNECT_ERROR);
  }
  if (!app) return stream.respond({ ':status': TUNNEL.nothingListens }, { endStream: true });
  const { socket } = app;
  if (direct) {
    stream.respond({ ':status': TUNNEL.throughSocket }, { endStream: true });
    socket.on('close', () => direct.destroySoon());
    direct.on('close', () => socket.destroySoon());
  } else {
    stream.respond({ ':status': TUNNEL.onStream });
    socket.on('error', () => stream.close(constants.NGHTTP2_CONNECT_ERROR));
    stream.on('close', () => (stream.rstCode ? socket.destroy() : socket.destroySoon()));
  }
  (direct ?? stream).pipe(socket);
  app.sendTo(direct ?? stream);
}
