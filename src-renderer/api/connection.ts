import { createTRPCClient, createWSClient, wsLink } from '@trpc/client';
import { create } from 'zustand';
import type { Api } from '../../src-main/api/router.ts';
import type { ApiClient } from './client.ts';
import { token } from './launch.ts';
import { limitLink } from './limitLink.ts';
import { ProblemError } from './problem.ts';

const RECONNECT_MS = 1000;

class AuthorisedSocket extends WebSocket {
  constructor(url: string | URL) {
    super(url, `berth.${token}`);
  }
}

export function openSocket(path: string, query: Record<string, string>): WebSocket {
  const socket = new AuthorisedSocket(`ws://${location.host}${path}?${new URLSearchParams(query)}`);
  socket.binaryType = 'arraybuffer';
  return socket;
}

export const useConnection = create<'connecting' | 'open' | 'lost'>(() => 'connecting');

/** Connects to the Berth that served this page. */
export function connect(): ApiClient {
  const socket = createWSClient({
    url: `ws://${location.host}/api`,
    WebSocket: AuthorisedSocket,
    retryDelayMs: () => RECONNECT_MS,
    onOpen: () => useConnection.setState('open', true),
    onClose: () => useConnection.setState('lost', true),
  });

  return createTRPCClient<Api>({ links: [limitLink, wsLink({ client: socket })] });
}

/** Calls one of the byte endpoints. A refusal is thrown as its problem. */
export async function fetchBytes(
  path: string,
  query: Record<string, string>,
  init: RequestInit & { headers?: Record<string, string> } = {},
): Promise<Response> {
  const headers = { ...init.headers, authorization: `Bearer ${token}` };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { ...init, headers });
  if (response.ok) return response;
  throw new ProblemError(
    await response.json().catch(() => ({ code: 'failed', message: 'Berth refused the request.' })),
  );
}
