import type { IncomingMessage, ServerResponse } from 'node:http';
import type { WebSocket } from 'ws';
import type { Workbench } from '../workbench.ts';

/** Serves bytes over HTTP, where JSON would be the wrong carrier. The token has been checked. */
export type ByteEndpoint = (
  bench: Workbench,
  query: URLSearchParams,
  request: IncomingMessage,
  response: ServerResponse,
) => Promise<void>;

/** Serves a two-way stream. The token has been checked. */
export type SocketEndpoint = (
  bench: Workbench,
  query: URLSearchParams,
  socket: WebSocket,
) => void | Promise<void>;
