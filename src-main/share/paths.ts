/** Berth answers below this path itself; everything else is the app's. */
export const SHARE_PATH = '/__share/';
/** A tunnel gives one origin, so the session's other ports are reached below this, by number. */
export const PORT_PATH = `${SHARE_PATH}port/`;
export const LINK_PATH = `${SHARE_PATH}link/`;

/** Each listener's cookies have its port in their names, since browsers share cookies between ports. */
export const COOKIE_PREFIX = 'berth-share-';

/** Berth's cookies by name, and the header that is left for the app. */
export function splitCookies(header = ''): { own: Map<string, string>; rest: string } {
  const pairs = header.split(';').map((pair) => pair.trim());
  const isOwn = (pair: string) => pair.startsWith(COOKIE_PREFIX);
  return {
    own: new Map(pairs.filter(isOwn).map((pair) => pair.split('=', 2) as [string, string])),
    rest: pairs.filter((pair) => pair && !isOwn(pair)).join('; '),
  };
}
