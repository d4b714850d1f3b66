import { once } from 'node:events';
import net from 'node:net';
import { Duplex } from 'node:stream';
import { Channel, encodeFrame, FrameDecoder } from '../protocol/frames.ts';
import { GUEST_SOCKET, SOCKET_KEY_VARIABLE } from '../protocol/layout.ts';

export const connect = (options: net.NetConnectOpts): net.Socket =>
  net.connect({ ...options, allowHalfOpen: true }).on('error', () => {});

export const connected = (socket: net.Socket): Promise<boolean> =>
  once(socket, 'connect').then(
    () => true,
    () => false,
  );

/** The connection that the host awaits under this key. `null` where there is no such socket, or SELinux forbids it. */
export async function openHostSocket(key?: string): Promise<net.Socket | null> {
  if (!key) return null;
  const socket = connect({ path: GUEST_SOCKET });
  if (!(await connected(socket))) return null;
  socket.write(key);
  return socket;
}

/** The guest's end of the held stream: through the host's socket, or else its own input and output. */
export async function reachHost(): Promise<Duplex> {
  const socket = await openHostSocket(process.env[SOCKET_KEY_VARIABLE]);
  const [input, output] = socket ? [socket, socket] : [process.stdin, process.stdout];
  // Podman puts standard output into frames itself.
  const framed = (bytes: Buffer) => (socket ? encodeFrame(Channel.data, bytes) : bytes);
  const decoder = new FrameDecoder();
  const host = new Duplex({
    // Input is never paused. HTTP/2 stops reading while it writes, so with both sides pausing, two large writes
    // would wait for each other. Its own flow control bounds what piles up.
    read() {},
    writev: (writes, done) =>
      void output.write(framed(Buffer.concat(writes.map(({ chunk }) => chunk))), done),
  });
  input.on('data', (chunk: Buffer) => {
    // An empty frame ends each write of the host's; see backends/podman/carrier.ts.
    for (const { payload } of decoder.push(chunk)) if (payload.length > 0) host.push(payload);
  });
  input.on('end', () => host.destroy());
  output.on('error', () => host.destroy());
  return host;
}
