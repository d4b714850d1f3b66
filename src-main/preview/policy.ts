import { isLoopback, type Origins, OWN_PATH, type Site, toPublic } from './site.ts';

/** What a page may reach beside its own session. */
export interface PageAccess {
  online: boolean;
  /** `name` or `name:port`, as the user allowed them for the project. */
  allowed: string[];
}

const withSocket = (origin: string) => [origin, origin.replace(/^http/, 'ws')];
const SCHEMES = ['http', 'https', 'ws', 'wss'];

/** Nearly every reply of a site gets the same as the one before. */
const lastPolicies = new WeakMap<Site, { key: string; policy: string }>();

/** Berth's own Content-Security-Policy, which a browser enforces beside any of the app's. */
export function berthPolicy(site: Site, reach: PageAccess, frameOptions = ''): string {
  const key = `${reach.online} ${reach.allowed} ${frameOptions}`;
  let last = lastPolicies.get(site);
  if (last?.key !== key)
    lastPolicies.set(site, (last = { key, policy: writePolicy(site, reach, frameOptions) }));
  return last.policy;
}

function writePolicy(site: Site, { online, allowed }: PageAccess, frameOptions: string): string {
  const own = Object.values(site.origins).filter((origin) => !origin.includes('['));
  // A policy cannot say "all but this computer". `*` without a port means the default ports only.
  const hosts = [...allowed, ...(online ? ['*'] : [])].flatMap((host) =>
    SCHEMES.map((each) => `${each}://${host}`),
  );
  const reachable = ["'self'", ...own.flatMap(withSocket), ...hosts].join(' ');
  const siblings = /deny/i.test(frameOptions)
    ? []
    : ["'self'", ...(/sameorigin/i.test(frameOptions) ? [] : own)];
  return [
    `default-src ${reachable} data: blob: 'unsafe-inline' 'unsafe-eval'`,
    `form-action ${reachable}`,
    `frame-ancestors ${[...siblings, ...site.framers].join(' ') || "'none'"}`,
    ...(site.bridge ? [`report-uri ${OWN_PATH}blocked`] : []),
  ].join('; ');
}

/** What a source such as `http://localhost:8000` or `ws://localhost:*` stands for in the session. */
function publicSources(source: string, origins: Origins): string[] {
  const [, scheme = 'http://', host = '', port = '', path = ''] =
    /^(\w+:\/\/)?([\w.-]+|\[[\d:]+\])(?::(\d+|\*))(\/.*)?$/.exec(source) ?? [];
  if (!isLoopback(host)) return [];
  const ports = Object.keys(origins).filter((each) => port === '*' || each === port);
  return ports.map((each) => toPublic(`${scheme}${host}:${each}${path}`, origins));
}

/**
 * One of the app's policies, with only this added: Berth's frame, its script (by `scriptHash`) and
 * that script's ping, and the session's address for each localhost source.
 */
export function widenPolicy(policy: string, site: Site, port: number, scriptHash?: string): string {
  const directives = new Map<string, string[]>();
  for (const directive of policy.split(';')) {
    const [name = '', ...sources] = directive.trim().split(/\s+/);
    // Of two with one name, browsers take the first.
    if (name && !directives.has(name.toLowerCase())) directives.set(name.toLowerCase(), sources);
  }
  const add = (name: string, more: string[], sources = directives.get(name)) => {
    if (!sources || more.length === 0) return;
    directives.set(name, [...sources.filter((each) => each.toLowerCase() !== "'none'"), ...more]);
  };
  for (const [name, sources] of directives) {
    if (/-src(-elem)?$|^(form-action|frame-ancestors)$/.test(name))
      add(
        name,
        sources.flatMap((each) => publicSources(each, site.origins)),
      );
  }
  add('frame-ancestors', site.framers);
  if (scriptHash) {
    const fallback = directives.get('default-src');
    const name = directives.has('script-src-elem') ? 'script-src-elem' : 'script-src';
    const scripts = directives.get(name) ?? fallback;
    const has = (pattern: RegExp) => scripts?.some((each) => pattern.test(each));
    // A hash would switch 'unsafe-inline' off, and with it the app's own inline scripts.
    const inlineRuns = has(/^'unsafe-inline'$/i) && !has(/^'(nonce-|sha\d+-|strict-dynamic)/i);
    if (!inlineRuns) add(name, [`'${scriptHash}'`], scripts);
    add(
      'connect-src',
      [`${site.origins[port]}${OWN_PATH}viewing`],
      directives.get('connect-src') ?? fallback,
    );
  }
  return [...directives].map(([name, sources]) => [name, ...sources].join(' ')).join('; ');
}
