import { hash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { OWN_PATH } from './site.ts';

export interface Notice {
  status: number;
  title: string;
  text?: string;
  /** The page loads again once the server listens. */
  waits?: boolean;
}

// It asks before it reloads, since a reload would wake a sandbox that the user has stopped meanwhile.
const WAIT = `setInterval(() => fetch('${OWN_PATH}up').then((reply) => reply.status === 204 && location.reload(), () => {}), 500)`;

const STYLE = `:root{color-scheme:light dark}body{display:grid;place-content:center;gap:8px;height:100vh;margin:0;text-align:center;
font:13px/1.5 system-ui,sans-serif}h1{margin:0 24px;font-size:14px}p{max-width:420px;margin:0 auto;opacity:.7}`;

const asText = (text: string) => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);

/** Berth's own answer in place of the app's: a page where one was asked for, or else a line of text. */
export function sendNotice(
  response: ServerResponse,
  { status, title, text = '', waits }: Notice,
  asPage: boolean,
): void {
  response.writeHead(status, {
    'content-type': `text/${asPage ? 'html' : 'plain'}; charset=utf-8`,
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    'content-security-policy': `default-src 'none'; connect-src 'self'; style-src 'unsafe-inline'; script-src 'sha256-${hash('sha256', WAIT, 'base64')}'`,
  });
  if (!asPage) return void response.end(`${title} ${text}`.trim());
  response.end(
    `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>${asText(title)}</title>` +
      `<style>${STYLE}</style><h1>${asText(title)}</h1><p>${asText(text)}</p>${waits ? `<script>${WAIT}</script>` : ''}`,
  );
}
