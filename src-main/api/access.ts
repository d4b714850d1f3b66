import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { sha256 } from '../common/hash.ts';

/** A WebSocket cannot send headers of its own, so it carries the token as its protocol. */
export const SOCKET_PROTOCOL = 'berth.';

/** Refuses a foreign Host, which is how DNS rebinding arrives, and any page but the workbench's own. */
export function isOwnRequest({ host, origin }: IncomingHttpHeaders, port: number): boolean {
  return host === `127.0.0.1:${port}` && (origin === undefined || origin === `http://${host}`);
}

/** The token is never a cookie: a browser would send that to every port of 127.0.0.1. */
export function hasToken(headers: IncomingHttpHeaders, token: string): boolean {
  const same = (given: string | undefined, wanted: string) =>
    timingSafeEqual(Buffer.from(sha256(given ?? '')), Buffer.from(sha256(wanted)));
  return (
    same(headers.authorization, `Bearer ${token}`) ||
    same(headers['sec-websocket-protocol'], SOCKET_PROTOCOL + token)
  );
}
