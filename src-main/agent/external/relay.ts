import http from 'node:http';
import { pipeline } from 'node:stream/promises';
import { BerthError, problemOf } from '../../common/errors.ts';
import { readAll } from '../../common/streams.ts';
import type { Handle } from '../../sandbox/handle.ts';
import { ask, Refusal } from '../model/http.ts';
import type { Server } from '../models.ts';

/** Nothing else of the server is reachable: Ollama's other paths pull, push and delete models. */
const ROUTES = ['GET /v1/models', 'POST /v1/chat/completions', 'POST /v1/responses', 'POST /v1/messages'];
const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
const MAX_AT_ONCE = 8;

/** A loopback address that no port map reaches, so the relay is never offered as a preview. */
const RELAY_ADDRESS = '127.0.0.2';

function refuse(response: http.ServerResponse, status: number, message: string): void {
  if (response.headersSent) return void response.destroy();
  response
    .writeHead(status, { 'content-type': 'application/json' })
    .end(JSON.stringify({ error: { message } }));
}

/** No header from inside is passed on, and the key is added here. */
async function forward(
  target: Server,
  route: string,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): Promise<void> {
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const tooLarge = () => new BerthError('too-large', 'The sandbox sent more than Berth takes at once.');
  try {
    const body = route.startsWith('POST') ? await readAll(request, MAX_REQUEST_BYTES, tooLarge) : undefined;
    const reply = await ask(target, route.replace(/^\w+ \/v1\//, ''), { body, signal: gone.signal });
    await pipeline(
      reply,
      response.writeHead(200, { 'content-type': reply.headers['content-type'] ?? 'application/json' }),
    );
  } catch (error) {
    request.resume();
    if (error instanceof Refusal) refuse(response, Math.max(400, error.status), error.said || error.message);
    else refuse(response, 502, problemOf(error).message);
  }
}

/**
 * Lets the sandbox reach the model, and gives the base URL for it. `server` gives `null` between turns,
 * when every request is refused.
 */
export async function openRelay(
  handle: Handle,
  server: () => Server | null,
  signal: AbortSignal,
): Promise<string> {
  let inProgress = 0;
  const proxy = http.createServer(async (request, response) => {
    // Idle connections would use up the listener's limit, and a time-out for them would also run during a freeze.
    response.setHeader('connection', 'close');
    const route = `${request.method} ${request.url?.split('?', 1)[0]}`;
    const target = server();
    if (!ROUTES.includes(route)) return refuse(response, 404, `Berth relays only ${ROUTES.join(', ')}.`);
    if (!target) return refuse(response, 403, 'Berth relays to the model only during a turn.');
    if (inProgress >= MAX_AT_ONCE) return refuse(response, 429, 'Too many requests at once.');
    inProgress++;
    await forward(target, route, request, response);
    inProgress--;
  });
  const { port } = await handle.listen(
    { address: RELAY_ADDRESS, port: 0 },
    (connection) => proxy.emit('connection', connection),
    signal,
  );
  return `http://${RELAY_ADDRESS}:${port}/v1`;
}
