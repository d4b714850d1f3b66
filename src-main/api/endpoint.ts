import type { IncomingMessage, ServerResponse } from 'node:http';
import type { WebSocket } from 'ws';

/** Serves bytes over HTTP, where JSON would be the wrong carrier. The token has been checked. */
export type ByteEndpoint = (
  query: URLSearchParams,
  request: IncomingMessage,
  response: ServerResponse,
) => Promise<void>;

/** Serves a two-way stream. The token has been checked. */
export type SocketEndpoint = (query: URLSearchParams, socket: WebSocket) => void | Promise<void>;
