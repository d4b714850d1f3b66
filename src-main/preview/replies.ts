import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { berthPolicy, type PageAccess, widenPolicy } from './policy.ts';
import { cookieForFrames, type Site, toPublic } from './site.ts';

export interface Exchange {
  site: Site;
  port: number;
  reach: PageAccess;
  /** As the browser sent them. */
  asked: IncomingHttpHeaders;
}

/** These are about one connection, and the browser has another. */
const HOP_HEADERS = ['connection', 'keep-alive', 'transfer-encoding', 'trailer'];
/** These would have the browser keep an address for later use, or send reports past the page's policy. */
const OUTSIDE_HEADERS = ['alt-svc', 'nel', 'report-to', 'reporting-endpoints'];

/** The headers that the browser gets. `scriptHash` is given where Berth's script is put into the body. */
export function headersForBrowser(
  given: IncomingHttpHeaders,
  { site, port, reach, asked }: Exchange,
  scriptHash?: string,
): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = { ...given };
  const rewrite = (name: string, change: (value: string) => string) => {
    if (typeof given[name] === 'string') headers[name] = change(given[name]);
  };
  const publicly = (address: string) => toPublic(address, site.origins);
  for (const name of [...HOP_HEADERS, ...(reach.online ? [] : OUTSIDE_HEADERS)]) delete headers[name];

  for (const name of ['location', 'content-location', 'access-control-allow-origin']) rewrite(name, publicly);
  for (const name of ['refresh', 'link'])
    rewrite(name, (value) => value.replace(/(?<=^[\d.\s;,]+(url\s*=\s*)?['"]?|<)http:[^\s>'"]+/gi, publicly));

  // Other clients, such as test runners, may refuse a Secure cookie over plain HTTP.
  if (site.framers.length > 0 && (asked['sec-fetch-site'] || asked.upgrade) && given['set-cookie'])
    headers['set-cookie'] = given['set-cookie'].map(cookieForFrames);

  const policiesIn = (name: string) =>
    String(given[name] ?? '')
      .split(',')
      .map((policy) => widenPolicy(policy, site, port, scriptHash))
      .filter(Boolean);
  const policies = policiesIn('content-security-policy');
  rewrite('content-security-policy-report-only', () =>
    policiesIn('content-security-policy-report-only').join(', '),
  );
  // Browsers ignore X-Frame-Options beside frame-ancestors, so Berth's policy takes its meaning over.
  delete headers['x-frame-options'];
  const ownRule = policies.some((policy) => /(^|; )frame-ancestors/.test(policy));
  const frameOptions = ownRule ? '' : String(given['x-frame-options'] ?? '');
  headers['content-security-policy'] = [...policies, berthPolicy(site, reach, frameOptions)].join(', ');
  return headers;
}
