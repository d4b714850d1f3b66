import type { IncomingMessage, ServerResponse } from 'node:http';
import sirv from 'sirv';
import { distFile } from '../common/installation.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // Monaco and xterm write style elements.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self' data:",
  "connect-src 'self'",
  "worker-src 'self'",
  'frame-src http://*.localhost:*',
  "frame-ancestors 'none'",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

/** Serves the renderer's files. They hold no secret, so they need no token. */
export function pageServer(): (request: IncomingMessage, response: ServerResponse) => void {
  return sirv(distFile('renderer'), {
    // Looks files up on request, which spares a walk of them all at start-up.
    dev: true,
    etag: true,
    setHeaders(response, file) {
      response.setHeader('content-security-policy', POLICY);
      response.setHeader('cross-origin-opener-policy', 'same-origin');
      response.setHeader('referrer-policy', 'no-referrer');
      response.setHeader(
        'cache-control',
        file.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-cache',
      );
    },
  });
}
