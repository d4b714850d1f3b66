import type { Origins } from '../../src-main/preview/site.ts';

export const MAX_RECENT_ROUTES = 20;

export interface Place {
  port: number;
  /** Path, query and fragment. */
  route: string;
}

/** Where in the session an address is. */
export function placeOf(url: string, origins: Origins): Place | null {
  const found = Object.entries(origins).find(([, origin]) => url.startsWith(`${origin}/`));
  return found ? { port: Number(found[0]), route: url.slice(found[1].length) } : null;
}

/** What was typed into the address bar: a path, or a pasted address of the session or of localhost. */
export function parseAddress(typed: string, port: number, origins: Origins): Place | null {
  const text = typed.trim();
  const asRoute = (rest: string) => (rest.startsWith('/') ? rest : `/${rest}`);
  const own = Object.entries(origins).find(
    ([, origin]) => text.startsWith(origin) && !/^\d/.test(text.slice(origin.length)),
  );
  if (own) return { port: Number(own[0]), route: asRoute(text.slice(own[1].length)) };
  const [, local, rest = ''] =
    /^(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])?:(\d+)([/?#].*)?$/is.exec(text) ?? [];
  if (local) return { port: Number(local), route: asRoute(rest) };
  return /^[a-z][a-z\d+.-]*:\/\//i.test(text) ? null : { port, route: asRoute(text) };
}

export const withRecent = (recent: string[], route: string): string[] =>
  [route, ...recent.filter((each) => each !== route)].slice(0, MAX_RECENT_ROUTES);
