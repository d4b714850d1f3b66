import { once } from 'node:events';
import net from 'node:net';
import { Duplex } from 'node:stream';
import { Channel, encodeFrame, FrameDecoder } from './frames.ts';
import { HATCH, HATCH_VARIABLE } from './layout.ts';

export const connect = (options: net.NetConnectOpts): net.Socket =>
  net.connect({ ...options, allowHalfOpen: true }).on('error', () => {});

export const connected = (socket: net.Socket): Promise<boolean> =>
  once(socket, 'connect').then(
    () => true,
    () => false,
  );

/** The connection that the host awaits under this key. `null` where there is no hatch, or SELinux forbids it. */
export async function openHatch(key?: string): Promise<net.Socket | null> {
  if (!key) return null;
  const socket = connect({ path: HATCH });
  if (!(await connected(socket))) return null;
  socket.write(key);
  return socket;
}

/** The guest's end of the held stream: through the hatch, or else its own input and output. */
export async function reachHost(): Promise<Duplex> {
  const hatch = await openHatch(process.env[HATCH_VARIABLE]);
  const [input, output] = hatch ? [hatch, hatch] : [process.stdin, process.stdout];
  // Podman puts standard output into frames itself.
  const framed = (bytes: Buffer) => (hatch ? encodeFrame(Channel.data, bytes) : bytes);
  const decoder = new FrameDecoder();
  const host = new Duplex({
    // Input is never paused. HTTP/2 stops reading while it writes, so with both sides pausing, two large writes
    // would wait for each other. Its own flow control bounds what piles up.
    read() {},
    writev: (writes, done) =>
      void output.write(framed(Buffer.concat(writes.map(({ chunk }) => chunk))), done),
  });
  input.on('data', (chunk: Buffer) => {
    // An empty frame ends each write of the host's; see sandbox/carrier.ts.
    for (const { payload } of decoder.push(chunk)) if (payload.length > 0) host.push(payload);
  });
  input.on('end', () => host.destroy());
  output.on('error', () => host.destroy());
  return host;
}
