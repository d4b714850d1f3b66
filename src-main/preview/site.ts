// The script that is put into pages uses this too, so it imports nothing.

/** How a session's ports appear from outside: on this computer, or behind a share link. */
export interface Site {
  /** The public origin of each HTTP port, by its number inside the sandbox. */
  origins: Record<number, string>;
  /** Origins that may frame it, beside its own. If there are any, cookies are made to work in their frames. */
  framers: string[];
  /** Pages talk to the first framer: picker, console, shortcuts. */
  bridge: boolean;
  /** Opening a page starts a sandbox that is paused or stopped. */
  wakes: boolean;
  /** Presents every port as `localhost` to the app, whatever the port's own switch says. */
  asLocalhost?: boolean;
}

export type Origins = Site['origins'];

/** Berth answers below this path itself, on every port. */
export const OWN_PATH = '/__berth/';

const LOOPBACK = /^(localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/i;
/** Scheme, host and port, up to where the path starts. */
const AUTHORITY = /^(?:(https?|wss?):)?\/\/(\[[\d:a-f]+\]|[\w.-]+)(?::(\d+))?(?=$|[/?#])/i;

export const isLoopback = (hostname: string): boolean => LOOPBACK.test(hostname);

/** The port of the session that an address means, if it names this computer by any of the session's names. */
export function localPortOf(address: string, origins: Origins): number | null {
  const [, scheme = 'http', host = '', given] = AUTHORITY.exec(address) ?? [];
  const secure = /^(https|wss)$/i.test(scheme);
  const port = Number(given ?? (secure ? 443 : 80));
  const own = Object.entries(origins).map(([inside, origin]) => {
    const url = new URL(origin);
    const outside = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
    return {
      inside: Number(inside),
      sameHost: url.hostname === host.toLowerCase(),
      // Behind a share link all ports have one origin, and all but one a path below it.
      samePort: outside === port && url.pathname === '/',
    };
  });
  const exact = own.find(({ sameHost, samePort }) => sameHost && samePort);
  if (exact) return exact.inside;
  // Apps build addresses from either half of `location`, such as `${location.hostname}:8000`.
  if (!isLoopback(host) && !own.some(({ sameHost }) => sameHost)) return null;
  return origins[port] ? port : (own.find(({ samePort }) => samePort)?.inside ?? port);
}

/** An address on an exposed port as the browser reaches it, with all after the port unchanged. Any other stays. */
export function toPublic(address: string, origins: Origins): string {
  const origin = origins[localPortOf(address, origins) ?? -1];
  if (!origin) return address;
  return address.replace(AUTHORITY, /^ws/i.test(address) ? origin.replace(/^http/, 'ws') : origin);
}

/** The reverse, for Origin and Referer: what the app would have been sent on real localhost. */
export function toLocal(address: string, origins: Origins): string {
  const found = Object.entries(origins).find(([, origin]) => `${address}/`.startsWith(`${origin}/`));
  if (!found) return address;
  const [port, origin] = found;
  return new URL(`http://localhost:${port}`).origin + address.slice(origin.length);
}

/**
 * A frame is cross-site to the workbench, and there only this kind of cookie is kept. The proxy
 * refuses other sites' writes, which is what SameSite was for.
 */
export function cookieForFrames(cookie: string): string {
  const [pair, ...attributes] = cookie.split(';');
  const replaced =
    /^\s*(samesite\s*(=.*)?|secure|partitioned|domain\s*=\s*\.?(localhost|127\.0\.0\.1))?\s*$/i;
  return [
    pair,
    ...attributes.filter((each) => !replaced.test(each)),
    ' SameSite=None; Secure; Partitioned',
  ].join(';');
}

/** What the script in a page is told. */
export interface PageSetup {
  origins: Origins;
  /** The origin that it talks to when that frames it. */
  workbench: string | null;
  /** Cookies must work in a cross-site frame. */
  framed: boolean;
}
