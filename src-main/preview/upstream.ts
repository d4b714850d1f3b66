import http from 'node:http';
import { BerthError } from '../common/errors.ts';
import { asSocket } from '../sandbox/asSocket.ts';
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
    return asSocket(stream);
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
