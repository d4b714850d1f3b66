import { z } from 'zod';
import { problemOf } from '../../common/errors.ts';
import { RELAY_HOST } from '../../guest/relay.ts';
import type { Handle } from '../../sandbox/handle.ts';
import { linkLost } from '../../sandbox/link.ts';
import { portSchema } from '../../sessions/settings.ts';
import { ask, Refusal } from '../model/http.ts';
import type { Server } from '../settings.ts';

/** Nothing else of the server is reachable: Ollama's other paths pull, push and delete models. */
const ROUTES = ['GET /v1/models', 'POST /v1/chat/completions', 'POST /v1/responses', 'POST /v1/messages'];
const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
const MAX_AT_ONCE = 8;

const eventSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('listening'), port: portSchema }),
  z.object({ kind: z.literal('request'), number: z.int(), method: z.string(), url: z.string() }),
  z.object({ kind: z.literal('closed'), number: z.int() }),
]);

/**
 * Lets the sandbox reach the model, and gives the base URL for it. No header from inside is passed on,
 * and the key is added here. `server` gives `null` between turns, when every request is refused.
 */
export function openRelay(handle: Handle, server: () => Server | null, signal: AbortSignal): Promise<string> {
  const listening = Promise.withResolvers<string>();
  const open = new Map<number, AbortController>();

  async function answer(number: number, route: string, signal: AbortSignal) {
    const options = { signal, background: true };
    const reply = (status: number, type: string, body: Buffer | AsyncIterable<Buffer>) =>
      handle.call('relay.reply', { number, status, type }, z.null(), { ...options, body });
    const refuse = (status: number, message: string) =>
      reply(status, 'application/json', Buffer.from(JSON.stringify({ error: { message } })));
    const target = server();
    if (!ROUTES.includes(route)) return refuse(404, `Berth relays only ${ROUTES.join(', ')}.`);
    if (!target) return refuse(403, 'Berth relays to the model only during a turn.');
    if (open.size > MAX_AT_ONCE) return refuse(429, 'Too many requests at once.');
    try {
      const { data } = await handle.call('relay.read', { number }, z.null(), {
        ...options,
        maxBytes: MAX_REQUEST_BYTES,
      });
      const body = route.startsWith('POST') ? data : undefined;
      const response = await ask(target, route.replace(/^\w+ \/v1\//, ''), { body, signal });
      await reply(200, response.headers['content-type'] ?? 'application/json', response);
    } catch (error) {
      if (error instanceof Refusal) return refuse(Math.max(400, error.status), error.said || error.message);
      return refuse(502, problemOf(error).message);
    }
  }

  async function follow() {
    for await (const event of handle.messages('relay.listen', null, eventSchema, {
      signal,
      background: true,
    })) {
      if (event.kind === 'listening') listening.resolve(`http://${RELAY_HOST}:${event.port}/v1`);
      else if (event.kind === 'closed') open.get(event.number)?.abort();
      else if (!open.has(event.number)) {
        const cancel = new AbortController();
        open.set(event.number, cancel);
        answer(
          event.number,
          `${event.method} ${event.url.split('?', 1)[0]}`,
          AbortSignal.any([signal, cancel.signal]),
        )
          // The asker has gone, or sees its connection break.
          .catch(() => {})
          .finally(() => {
            cancel.abort();
            open.delete(event.number);
          });
      }
    }
    throw linkLost();
  }
  follow().catch(listening.reject);
  return listening.promise;
}
