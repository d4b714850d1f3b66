import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { pipeline, type Transform } from 'node:stream';
import zlib from 'node:zlib';
import { notePassing } from '../common/garbage.ts';
import { prependScript, rewriteHtml } from './html.ts';
import { widenPolicy } from './policy.ts';
import { type Exchange, headersForBrowser } from './replies.ts';
import { pageScript, pageScriptHash, workerScript } from './scripts.ts';
import { toPublic } from './site.ts';

const DECODERS = new Map<string, () => Transform[]>([
  ['identity', () => []],
  // An empty or cut-off body gives what there is, as in a browser.
  ['gzip', () => [zlib.createGunzip({ finishFlush: zlib.constants.Z_SYNC_FLUSH })]],
  ['deflate', () => [zlib.createInflate({ finishFlush: zlib.constants.Z_SYNC_FLUSH })]],
  ['br', () => [zlib.createBrotliDecompress({ finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH })]],
  ['zstd', () => [zlib.createZstdDecompress()]],
]);

/** The streams that undo a reply's compression, or `undefined` for a kind that is not known. */
export const decoderOf = (headers: IncomingHttpHeaders) =>
  DECODERS.get(headers['content-encoding']?.toLowerCase() ?? 'identity');

/** What the browser will do with a reply: show it, run it as a worker, or anything else. */
export type Use = 'page' | 'worker' | 'other';

function changeFor(use: Use, { headers, statusCode = 0 }: IncomingMessage, { site, port }: Exchange) {
  const type = headers['content-type'] ?? '';
  const whole = statusCode !== 204 && statusCode !== 206 && (statusCode < 300 || statusCode >= 400);
  if (!whole || !decoderOf(headers) || /^attachment/i.test(headers['content-disposition'] ?? '')) return null;
  const { origins, framers, bridge } = site;
  if (use === 'worker' && /javascript/i.test(type)) return prependScript(workerScript(origins));
  if (use !== 'page' || !/^text\/html/i.test(type)) return null;
  return rewriteHtml({
    script: pageScript({ origins, workbench: (bridge && framers[0]) || null, framed: framers.length > 0 }),
    address: (address) => toPublic(address, origins),
    policy: (policy) => widenPolicy(policy, { ...site, framers: [] }, port, pageScriptHash()),
  });
}

/** Sends the app's reply on: its headers at once, and its body chunk by chunk. */
export function relay(reply: IncomingMessage, response: ServerResponse, exchange: Exchange, use: Use): void {
  const change = changeFor(use, reply, exchange);
  // Also where nothing is put in now, since a 304 or a worker's cache pairs these headers with a body that has it.
  const headers = headersForBrowser(reply.headers, exchange, use === 'page' ? pageScriptHash() : undefined);
  if (change) {
    delete headers['content-length'];
    delete headers['content-encoding'];
    // A kept copy would go on with the ports and the network mode of an earlier time.
    if (!/no-store/.test(reply.headers['cache-control'] ?? '')) headers['cache-control'] = 'no-cache';
    delete headers.etag;
    if (use === 'worker') delete headers['last-modified'];
  }
  response.writeHead(reply.statusCode ?? 502, reply.statusMessage, headers);
  // A small reply has come whole by then, and leaves in one packet with its headers.
  setImmediate(() => response.writableEnded || response.flushHeaders());
  if (!change)
    return void reply
      .on('error', () => response.destroy())
      .on('data', notePassing)
      .pipe(response);
  pipeline([reply, ...(decoderOf(reply.headers)?.() ?? []), change, response], () => {});
}
