import type { PaneRules } from '../../src-preload/bridge.ts';
import { isLoopback } from '../preview/site.ts';

const parse = (url: string): URL | null => {
  try {
    return new URL(url);
  } catch {
    return null;
  }
};

export const originOfUrl = (url: string): string | undefined => parse(url)?.origin;

export const isWebUrl = (url: string): boolean => /^https?:$/.test(parse(url)?.protocol ?? '');

/** The session slug in a preview's address, or `null` for any other address. */
export function previewSlug(url: string): string | null {
  const parsed = parse(url);
  return (parsed?.protocol === 'http:' && /^([a-z0-9-]+)\.localhost$/.exec(parsed.hostname)?.[1]) || null;
}

export const partitionFor = (slug: string): string => `persist:preview-${slug}`;

/** Whether a session's pane may ask for an address. This computer is out of reach but for the session's ports. */
export function mayLoad(address: string, rules: PaneRules | undefined): boolean {
  const url = parse(address.replace(/^ws/, 'http'));
  if (!url || !rules) return false;
  if (!isWebUrl(url.href)) return /^(data|blob|about|devtools|chrome-extension|chrome):$/.test(url.protocol);
  if (Object.values(rules.origins).includes(url.origin) || rules.allowed.includes(url.host)) return true;
  return rules.online && !isLoopback(url.hostname) && !/\.localhost\.?$|^\[::ffff:/.test(url.hostname);
}
