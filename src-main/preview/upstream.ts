import http from 'node:http';
import net from 'node:net';
import type { Duplex } from 'node:stream';
import { BerthError } from '../common/errors.ts';
import type { Handle } from '../sandbox/handle.ts';

/** Below the 5 seconds after which Node's servers close an idle connection. */
const IDLE_CONNECTION_MS = 4000;

/** As much as Chromium takes. Large cookies and policies pass Node's default of 16 KB. */
export const MAX_HEADER_BYTES = 256 * 1024;

/** An HTTP agent whose connections lead to one port inside a sandbox. */
export function agentFor(handle: () => Handle, port: number): http.Agent {
  const agent = new http.Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS });
  const dial = async () => {
    const stream = await handle().connect(port);
    if (!stream) throw new BerthError('port', `Nothing is listening on port ${port}.`);
    stream.on('end', () => stream.end());
    return stream instanceof net.Socket ? stream : asSocket(stream);
  };
  agent.createConnection = (_options, done) => {
    dial().then(
      (socket) => done?.(null, socket),
      (error) => done?.(error, undefined as never),
    );
    return undefined;
  };
  // The proxy library makes the requests, and has no option for this.
  const { addRequest } = agent as unknown as { addRequest(request: object, options: object): void };
  return Object.assign(agent, {
    addRequest: (request: object, options: object) =>
      addRequest.call(agent, Object.assign(request, { maxHeaderSize: MAX_HEADER_BYTES }), options),
  });
}

/** Gives a tunnel on the held stream the parts of a socket's interface that Node's HTTP client and the proxy call. */
function asSocket(stream: Duplex): Duplex {
  const same = () => stream;
  const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
  return Object.assign(stream, {
    // A request's head is text. Written together with its body, Node's HTTP/2 sends it from memory that it has freed.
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
