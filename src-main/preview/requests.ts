import type { IncomingHttpHeaders } from 'node:http';
import { type Origins, toLocal } from './site.ts';

/** The desktop app sets this on its pane's requests, which otherwise look like a browser tab's. */
export const PANE_HEADER = 'x-berth-pane';

/** Whether another site made this request, as far as a browser tells. Following a link is no such request. */
export function isForeign(method: string, headers: IncomingHttpHeaders, origins: Origins): boolean {
  const { origin, 'sec-fetch-site': site } = headers;
  if (origin === undefined) return site === 'cross-site' && method !== 'GET' && method !== 'HEAD';
  // A page with `Referrer-Policy: no-referrer` posts its own forms with no origin.
  if (origin === 'null') return site !== 'same-origin';
  return !Object.values(origins).includes(origin);
}

/** It loads a page, in a tab or a frame. Over plain HTTP on a network, browsers send no Sec-Fetch headers. */
export const isNavigation = (headers: IncomingHttpHeaders): boolean =>
  headers['sec-fetch-mode'] === 'navigate' ||
  /^(document|i?frame)$/.test(String(headers['sec-fetch-dest'])) ||
  headers['upgrade-insecure-requests'] === '1';

/** Somebody opened it in a tab: not the pane, not a prefetch, and nothing that a page does in the background. */
export const isVisit = (headers: IncomingHttpHeaders): boolean =>
  isNavigation(headers) &&
  (headers['sec-fetch-dest'] ?? 'document') === 'document' &&
  !headers[PANE_HEADER] &&
  !headers['sec-purpose'];

/**
 * The headers that the app gets. Frameworks compare Host and Origin, so those pass unchanged unless
 * the port is presented as localhost. A call from a sibling port names that port as a CORS list would.
 */
export function headersForApp(
  headers: IncomingHttpHeaders,
  { port, origins, asLocalhost }: { port: number; origins: Origins; asLocalhost: boolean },
): IncomingHttpHeaders {
  // Node has answered `Expect` already.
  const { [PANE_HEADER]: _pane, expect: _expect, ...result } = headers;
  for (const name of ['origin', 'referer'] as const) {
    const value = result[name];
    const own = `${value}/`.startsWith(`${origins[port]}/`);
    if (value && (asLocalhost || !own)) result[name] = toLocal(value, origins);
  }
  if (asLocalhost) {
    result.host = new URL(`http://localhost:${port}`).host;
    for (const name of ['host', 'proto', 'port']) delete result[`x-forwarded-${name}`];
  }
  if (isNavigation(headers)) {
    // The browser's copy of a page holds the ports and the policy of an earlier time.
    delete result['if-none-match'];
    delete result['if-modified-since'];
  }
  return result;
}
