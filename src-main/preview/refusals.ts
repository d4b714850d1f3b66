import { once } from 'node:events';
import http from 'node:http';
import { PassThrough } from 'node:stream';
import { decoderOf } from './relay.ts';

const REFUSING = [400, 403, 421, 422];
const PROBE_TIMEOUT_MS = 10_000;
/** Frameworks name the cause in their error page's title. */
const READ_CHARS = 4096;
const ABOUT_THE_HOST =
  /DisallowedHost|(invalid|blocked|unknown|untrusted|bad|forbidden|wrong) ?(http_)?(host|origin|cors)|\b(host(name)?|origin)\b[^.<]{0,80}(not (allowed|permitted|trusted)|failed|mismatch|n.t match)|csrf/i;

async function startOf(reply: http.IncomingMessage): Promise<string> {
  const [decoder = new PassThrough()] = decoderOf(reply.headers)?.() ?? [];
  const copy = (chunk: Buffer) => decoder.write(chunk);
  reply.on('data', copy).on('close', () => decoder.end());
  let text = '';
  try {
    for await (const chunk of decoder) if ((text += chunk).length >= READ_CHARS) break;
  } finally {
    reply.off('data', copy);
  }
  return text.slice(0, READ_CHARS);
}

/**
 * Whether the app refused a request for the name that it came by. Either the reply says so, or it was
 * for a page, whose headers the app gives when it is asked as localhost.
 */
export async function refusesHost(
  reply: http.IncomingMessage,
  page: http.RequestOptions | null,
): Promise<boolean> {
  if (!REFUSING.includes(reply.statusCode ?? 0)) return false;
  if (reply.statusCode === 421 || ABOUT_THE_HOST.test(await startOf(reply))) return true;
  if (!page) return false;
  const probe = http.request({ ...page, method: 'HEAD', signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
  const [answer] = (await once(probe.end(), 'response')) as [http.IncomingMessage];
  return (answer.resume().statusCode ?? 500) < 400;
}
