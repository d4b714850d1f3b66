import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { createTRPCClient, createWSClient, TRPCClientError, wsLink } from '@trpc/client';
import { WebSocket } from 'ws';
import { BerthError, type Problem, problemOf } from '../common/errors.ts';
import { type Address, originOf, readAddress } from '../store/address.ts';
import type { Home } from '../store/home.ts';
import { SOCKET_PROTOCOL } from './access.ts';
import type { Api } from './router.ts';

const ANSWER_TIMEOUT_MS = 5000;
const QUIT_POLL_MS = 50;

export const fromProblem = ({ code, message, ...more }: Problem) => new BerthError(code, message, more);

/** The problem behind a failed call. */
export function problemOfCall(error: unknown): Problem {
  if (!(error instanceof TRPCClientError)) return problemOf(error);
  return error.data?.problem ?? { code: 'failed', message: 'The connection to Berth was lost.' };
}

interface ByteRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: Buffer;
  signal?: AbortSignal;
}

/** Calls one of the byte endpoints. */
export async function requestBytes(
  address: Address,
  path: string,
  query: Record<string, string>,
  options: ByteRequest = {},
) {
  const request = http.request(`${originOf(address)}${path}?${new URLSearchParams(query)}`, {
    ...options,
    agent: false,
    headers: { authorization: `Bearer ${address.token}`, ...options.headers },
  });
  const [response] = (await once(request.end(options.body), 'response')) as [http.IncomingMessage];
  const bytes = await buffer(response);
  if ((response.statusCode ?? 500) >= 300) throw fromProblem(JSON.parse(bytes.toString()));
  return bytes;
}

/** The address of the Berth that holds this data folder, if one answers. */
export async function findRunning(home: Home): Promise<Address | null> {
  const address = await readAddress(home);
  if (!address) return null;
  return requestBytes(address, '/api', {}, { signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) }).then(
    () => address,
    () => null,
  );
}

/** Asks a running Berth to quit, and waits until it has stopped its sandboxes. */
export async function quitRunning(home: Home, address: Address): Promise<void> {
  await requestBytes(address, '/api/quit', {}, { method: 'POST' });
  while ((await readAddress(home))?.token === address.token) await delay(QUIT_POLL_MS);
}

export function openSocket(address: Address, path: string, query: Record<string, string> = {}): WebSocket {
  return new WebSocket(
    `ws://127.0.0.1:${address.port}${path}?${new URLSearchParams(query)}`,
    SOCKET_PROTOCOL + address.token,
  );
}

/** The typed API, for a process other than a window. */
export function connectApi(address: Address) {
  const { promise: closed, resolve } = Promise.withResolvers<void>();
  class Authorised extends WebSocket {
    constructor(url: string) {
      super(url, SOCKET_PROTOCOL + address.token);
      this.on('error', () => {});
    }
  }
  const socket = createWSClient({
    url: `ws://127.0.0.1:${address.port}/api`,
    WebSocket: Authorised as unknown as typeof globalThis.WebSocket,
    // A new Berth has a new token, so there is nothing to reconnect to.
    onClose: () => {
      void socket.close();
      resolve();
    },
  });
  const api = createTRPCClient<Api>({ links: [wsLink({ client: socket })] });
  return { api, address, closed, [Symbol.dispose]: () => void socket.close() };
}

export type Client = ReturnType<typeof connectApi>;
