import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { BerthError, errnoOf, messageOf } from '../../common/errors.ts';
import { readAll } from '../../common/streams.ts';
import type { Server } from '../models.ts';

const MAX_JSON_BYTES = 16 * 1024 * 1024;
const MAX_SAID_CHARS = 2000;

/** Some servers quote the key that they refuse. */
export const redact = (text: string, { key }: Server): string => (key ? text.replaceAll(key, '[key]') : text);

/** The server answered, with an error. */
export class Refusal extends BerthError {
  constructor(
    readonly status: number,
    readonly said: string,
  ) {
    const fixes: Record<number, string> = {
      401: 'Check the key in Settings.',
      403: 'Check the key in Settings.',
      404: 'Check the address and the name of the model in Settings.',
      429: 'Wait a moment, then retry.',
    };
    super('failed', `The model server answered with error ${status}.`, {
      fix: fixes[status],
      detail: said || undefined,
    });
  }
}

interface Request {
  body?: string | Buffer;
  signal?: AbortSignal;
}

/**
 * One request to the model server, at a path relative to its base URL.
 * Node's own fetch gives up on a slow model after 300 s, and would follow a redirect elsewhere.
 */
export async function ask(server: Server, path: string, { body, signal }: Request = {}) {
  const url = new URL(path, `${server.url}/`);
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: {
      'content-type': 'application/json',
      ...(server.key && { authorization: `Bearer ${server.key}` }),
    },
    timeout: server.patienceSeconds * 1000,
    agent: false,
    signal,
  });
  let response: http.IncomingMessage | undefined;
  request.on('error', () => {});
  request.on('timeout', () =>
    (response ?? request).destroy(
      new BerthError('failed', `The model server sent nothing for ${server.patienceSeconds} s.`, {
        fix: 'Retry, choose a smaller model, or let Berth wait longer in Settings.',
      }),
    ),
  );
  try {
    [response] = (await once(request.end(body), 'response')) as [http.IncomingMessage];
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof BerthError) throw error;
    throw new BerthError('failed', `The model server at ${server.url} does not answer.`, {
      fix: 'Start it, or check its address in Settings.',
      detail: errnoOf(error) === 'ECONNREFUSED' ? undefined : messageOf(error),
    });
  }
  const status = response.statusCode ?? 500;
  if (status < 300) return response;
  const said = await readText(response).catch(() => '');
  throw new Refusal(status, redact(errorText(said), server).slice(0, MAX_SAID_CHARS));
}

async function readText(response: http.IncomingMessage): Promise<string> {
  const tooLarge = () => new BerthError('too-large', 'The model server sent more than Berth takes.');
  return (await readAll(response, MAX_JSON_BYTES, tooLarge).finally(() => response.destroy())).toString();
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function errorText(body: string): string {
  const { error } = (parseJson(body) ?? {}) as { error?: string | { message?: unknown } };
  const message = typeof error === 'string' ? error : error?.message;
  return typeof message === 'string' ? message : body.trim();
}

export const askJson = async (server: Server, path: string, request?: Request): Promise<unknown> =>
  parseJson(await readText(await ask(server, path, request)));
