import net from 'node:net';
import type { Duplex } from 'node:stream';

/** Gives a tunnel on the held stream the parts of a socket's interface that Node's HTTP and the proxy call. */
export function asSocket(stream: Duplex): Duplex {
  if (stream instanceof net.Socket) return stream;
  const same = () => stream;
  const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
  return Object.assign(stream, {
    // A message's head is text. Written together with its body, Node's HTTP/2 sends it from memory that it has freed.
    write(chunk: unknown, ...rest: unknown[]) {
      const encoding = typeof rest[0] === 'string' ? (rest[0] as BufferEncoding) : undefined;
      return write(typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk, ...rest);
    },
    setNoDelay: same,
    setKeepAlive: same,
    ref: same,
    unref: same,
    destroySoon: () => stream.end(() => stream.destroy()),
  });
}
