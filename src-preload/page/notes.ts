import type { Origins } from '../../src-main/preview/site.ts';
import type { Channel } from './channel.ts';
import { labelOf, NEWLINE, nameOf, outlineOf, shorten } from './describe.ts';
import type { Note } from './protocol.ts';

const SEND_EVERY_MS = 100;
/** In one message. A page that logs in a loop loses the rest, and the log says how many. */
const MAX_NOTES = 200;
const MAX_NOTE_CHARS = 4000;
const KEPT_FAULTS = 30;
const KEPT_CLICKS = 8;
const MAX_ITEMS = 20;

function show(value: unknown, depth = 0): string {
  if (typeof value === 'string') return depth === 0 ? value : JSON.stringify(shorten(value, 200));
  if (value instanceof Error)
    return value.stack?.includes(value.message) ? value.stack : `${value}${NEWLINE}${value.stack ?? ''}`;
  if (value instanceof Element) return `<${labelOf(value)}>`;
  if (typeof value === 'function') return `[function ${value.name}]`;
  if (typeof value !== 'object' || !value || value instanceof Date || value instanceof RegExp)
    return String(value);
  const isList = Array.isArray(value) || value instanceof Set || value instanceof Map;
  if (depth > 2) return isList ? '[…]' : '{…}';
  const parts: string[] = [];
  for (const each of isList ? value : Object.keys(value)) {
    if (parts.length === MAX_ITEMS && parts.push('…')) break;
    // Getters are not run, since logging must change nothing.
    const shown = show(isList ? each : Object.getOwnPropertyDescriptor(value, each)?.value, depth + 1);
    parts.push(isList ? shown : `${each}: ${shown}`);
  }
  return isList ? `[${parts.join(', ')}]` : `{${parts.join(', ')}}`;
}

/** A console call's arguments as the console would print them. */
function format([first, ...rest]: unknown[]): string {
  const fill = (mark: string) => {
    if (rest.length === 0) return mark;
    const value = rest.shift();
    return mark === '%c' ? '' : show(value);
  };
  const start = typeof first === 'string' ? first.replace(/%[sdifoOc]/g, fill) : show(first);
  return [start, ...rest.map((each) => show(each))].join(' ');
}

type Add = (kind: Note['kind'], text: string) => void;

function watchConsole(add: Add): void {
  const kinds = { log: 'log', info: 'log', debug: 'log', warn: 'warning', error: 'error' } as const;
  for (const [name, kind] of Object.entries(kinds) as [keyof typeof kinds, Note['kind']][]) {
    const original = console[name];
    console[name] = (...args) => {
      try {
        if (args.length > 0) add(kind, format(args));
      } catch {
        // A revoked proxy, for one, cannot be shown.
      }
      original.apply(console, args);
    };
  }
  addEventListener('error', ({ error, message, filename, lineno }) => {
    const place =
      filename && !error?.stack?.includes(filename) ? `${NEWLINE}    at ${filename}:${lineno}` : '';
    add('thrown', (error ? `Uncaught ${show(error)}` : message) + place);
  });
  addEventListener('unhandledrejection', ({ reason }) =>
    add('thrown', `Uncaught (in promise) ${show(reason)}`),
  );
}

function watchRequests(origins: Origins, add: Add): void {
  const failed = (method: string, address: string, status?: number) => {
    const url = new URL(address, document.baseURI);
    const port = Object.keys(origins).find((each) => origins[Number(each)] === url.origin);
    const shown = port
      ? (url.origin === location.origin ? '' : `localhost:${port}`) + url.pathname + url.search
      : url.href;
    // Apps ask whether somebody is logged in and get a 401 in their normal run.
    add(
      port && status !== 401 ? 'request' : 'error',
      `${method.toUpperCase()} ${shown} failed${status ? ` with ${status}` : ''}`,
    );
  };
  const { fetch } = window;
  window.fetch = async (input, init) => {
    const method = init?.method ?? (input instanceof Request ? input.method : 'GET');
    const address = input instanceof Request ? input.url : String(input);
    try {
      const response = await fetch(input, init);
      if (response.status >= 400) failed(method, response.url || address, response.status);
      return response;
    } catch (error) {
      const signal = init?.signal ?? (input instanceof Request ? input.signal : null);
      if (!signal?.aborted) failed(method, address);
      throw error;
    }
  };
  const opened = new WeakMap<XMLHttpRequest, [method: string, address: string]>();
  const { open } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (this: XMLHttpRequest, ...args: Parameters<typeof open>) {
    const report = () => failed(...(opened.get(this) ?? ['GET', '']), this.status);
    if (!opened.has(this)) {
      this.addEventListener('error', report);
      this.addEventListener('load', () => this.status >= 400 && report());
    }
    opened.set(this, [String(args[0]), String(args[1])]);
    open.apply(this, args);
  } as typeof open;
  addEventListener(
    'error',
    ({ target }) => {
      const address =
        target instanceof Element && (target.getAttribute('src') ?? target.getAttribute('href'));
      if (address) failed('GET', address);
    },
    true,
  );
  const [page] = performance.getEntriesByType('navigation') as { responseStatus?: number }[];
  if ((page?.responseStatus ?? 0) >= 400) failed('GET', location.href, page?.responseStatus);
}

/** Reports the console, uncaught errors and failed requests, and answers the agent's questions. */
export function takeNotes(channel: Channel, origins: Origins): void {
  let unsent: Note[] = [];
  let dropped = 0;
  const clicks: string[] = [];
  const faults = { errors: [] as string[], failedRequests: [] as string[] };
  const keep = (list: string[], text: string, max: number) => list.push(text) > max && list.shift();
  const later = setTimeout.bind(window);

  const send = () => {
    if (dropped > 0)
      unsent.push({ kind: 'warning', text: `${dropped} more messages came too fast to be logged.` });
    if (unsent.length > 0) channel.send({ type: 'notes', notes: unsent, clicks });
    unsent = [];
    dropped = 0;
  };
  const add: Add = (kind, text) => {
    if (unsent.length === 0) later(send, SEND_EVERY_MS);
    if (unsent.length < MAX_NOTES) unsent.push({ kind, text: shorten(text, MAX_NOTE_CHARS) });
    else dropped++;
  };
  const keeping =
    (list: string[]): Add =>
    (kind, text) => {
      if (kind !== 'log' && kind !== 'warning') keep(list, shorten(text, MAX_NOTE_CHARS), KEPT_FAULTS);
      add(kind, text);
    };
  watchConsole(keeping(faults.errors));
  watchRequests(origins, keeping(faults.failedRequests));
  addEventListener('beforeunload', send);
  addEventListener(
    'click',
    ({ target }) =>
      target instanceof Element && keep(clicks, nameOf(target.closest('a, button') ?? target), KEPT_CLICKS),
    true,
  );
  channel.on('inspect', ({ key }) => {
    const route = location.href.slice(location.origin.length);
    const outline = outlineOf(document.documentElement);
    channel.send({ type: 'findings', key, route, title: document.title, outline, ...faults });
  });
}
