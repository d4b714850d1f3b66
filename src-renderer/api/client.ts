import { QueryClient } from '@tanstack/react-query';
import { createTRPCClient, createWSClient, TRPCClientError, wsLink } from '@trpc/client';
import type { inferRouterOutputs } from '@trpc/server';
import { createTRPCOptionsProxy } from '@trpc/tanstack-react-query';
import { create } from 'zustand';
import type { Api } from '../../src-main/api/router.ts';
import type { Change } from '../../src-main/common/changes.ts';
import type { Problem } from '../../src-main/common/errors.ts';
import { token } from './launch.ts';
import { limitLink } from './limitLink.ts';

export type Outputs = inferRouterOutputs<Api>;
export type Session = Outputs['sessions']['get'];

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

const socket = createWSClient({
  url: `ws://${location.host}/api`,
  WebSocket: AuthorisedSocket,
  retryDelayMs: () => RECONNECT_MS,
  onOpen: () => useConnection.setState('open', true),
  onClose: () => useConnection.setState('lost', true),
});

/** Answers stay good until Berth announces a change; see `Changes`. */
export const queryClient = new QueryClient({
  defaultOptions: {
    // The browser's idea of being offline has nothing to do with loopback.
    queries: { staleTime: Number.POSITIVE_INFINITY, retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

/** For calls. */
export const api = createTRPCClient<Api>({ links: [limitLink, wsLink({ client: socket })] });
/** For `useQuery`. */
export const trpc = createTRPCOptionsProxy<Api>({ client: api, queryClient });

const refetching = new Map<string, { again: boolean }>();

/** One fetch at a time per change, and one more if it came again meanwhile, so the last answer is current. */
async function refetch(change: Change): Promise<void> {
  const key = `${change.topic} ${change.sessionId}`;
  const running = refetching.get(key);
  if (running) return void (running.again = true);
  const state = { again: true };
  refetching.set(key, state);
  const filters = {
    queryKey: [change.topic.split('.')],
    predicate: ({ queryKey }: { queryKey: readonly unknown[] }) => {
      const id = (queryKey[1] as { input?: { id?: string } } | undefined)?.input?.id;
      return !id || !change.sessionId || id === change.sessionId;
    },
  };
  while (state.again) {
    // A fetch that is under way may have been answered before the change.
    state.again = queryClient.isFetching(filters) > 0;
    await queryClient.invalidateQueries(filters, { cancelRefetch: false });
  }
  refetching.delete(key);
}

const listeners = new Set<(change: Change) => void>();

/** For state that is not a query. Gives the function that stops listening. */
export function onChange(listener: (change: Change) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

let subscribedBefore = false;
api.app.changes.subscribe(undefined, {
  onStarted() {
    if (subscribedBefore) void queryClient.invalidateQueries();
    subscribedBefore = true;
  },
  onData(changes) {
    for (const change of changes) {
      void refetch(change);
      for (const listener of listeners) listener(change);
    }
  },
});

export class ProblemError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  const sent = error instanceof TRPCClientError ? (error.data?.problem as Problem | undefined) : undefined;
  return sent ?? { code: 'failed', message: error instanceof Error ? error.message : String(error) };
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
