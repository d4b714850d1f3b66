/**
 * A dev server hands out any file of the workspace to whoever asks. A visitor gets only those that
 * the app itself asks for. These are the rules, as pure functions.
 */

/** Routes of dev tools that read files, open editors or run code. */
const TOOL_ROUTE =
  /\/(__open-in-editor|__nextjs_(?!font)|_next\/(mcp|development)|__inspect|__vitest|__devtools|__nuxt_devtools|__web_console|__better_errors|__parcel_|__debug__|rails\/info|webpack-dev-server)/;
/** Bundles, which hold what the pages load and have names that scripts compute. */
const BUNDLE = /\/(_next\/static|node_modules\/\.vite\/deps)\//;
/** Ways to a file that its name would not give away. */
const FILE_ROUTE = /\/(@fs|@id|node_modules)(\/|$)|\/\.(?!well-known\/)/;
/** A server may answer for one of these from a file that has another of them. */
const CODE_ENDING = /\.([cm]?[jt]sx?|css|scss|sass|less|vue|svelte)$/;

/** A request's path as a server would look it up, or `null` if it climbs, hides a character or cannot be decoded. */
export function plainPath(target: string): string | null {
  try {
    const path = decodeURIComponent(target.split(/[?#]/, 1)[0] ?? '');
    return /[\p{Cc}\\]|(^|\/)\.\.?(\/|$)|%(2e|2f|5c|00)/iu.test(path) ? null : path.replace(/\/+/g, '/');
  } catch {
    return null;
  }
}

/** The name under which a file is known: without a source map's ending, and the same for all kinds of code. */
export const nameKey = (name: string): string =>
  name
    .normalize('NFC')
    .toLowerCase()
    .replace(/\.map$/, '')
    .replace(CODE_ENDING, '.code');

export type Verdict =
  | { kind: 'allow' | 'refuse' }
  /** Refuse if a workspace file has this name. */
  | { kind: 'unless-named'; key: string }
  /** Most likely a route of the app's; refuse if the answer looks like a file. */
  | { kind: 'unless-file' };

export function judge(target: string, referenced: (path: string) => boolean): Verdict {
  const path = plainPath(target);
  if (path === null || TOOL_ROUTE.test(path.toLowerCase()) || /[?&]__debugger__/.test(target))
    return { kind: 'refuse' };
  if (referenced(path)) return { kind: 'allow' };
  const lower = path.toLowerCase();
  if (BUNDLE.test(lower) && !/\/@(fs|id)\//.test(lower)) return { kind: 'allow' };
  if (FILE_ROUTE.test(lower)) return { kind: 'refuse' };
  const name = lower.split('/').findLast(Boolean) ?? '';
  // Vite cuts a path at ? and # even where they came encoded.
  if (/[?#]/.test(path) || !name.includes('.') || /\.html?$/.test(name)) return { kind: 'unless-file' };
  return { kind: 'unless-named', key: nameKey(name) };
}

export type Kind = 'html' | 'css' | 'script' | 'other';

export const kindOf = (contentType: string): Kind =>
  /^text\/html/i.test(contentType)
    ? 'html'
    : /^text\/css/i.test(contentType)
      ? 'css'
      : /(java|ecma|type)script/i.test(contentType)
        ? 'script'
        : 'other';

/** Transformed source, or what a static file server sends: it dates its answers, and apps hardly do. */
export const looksLikeFile = (kind: Kind, dated: boolean): boolean =>
  kind === 'script' || kind === 'css' || (dated && kind !== 'html');

const CSS_URL = /(?:url\(\s*\\?["']?|@import\s+["'])([^"'()\s\\]{1,500})/g;
const IMPORT = /\b(?:from|import)\s*\(?\s*["']([./][^"'\n]{0,500})["']/g;
const REFERENCES: Record<Kind, RegExp[]> = {
  // Not <a>, and not any quoted text: a page may show what a visitor typed.
  html: [
    /<(?:script|link|img|source|video|audio|track|iframe|use)\b[^<>]{0,1000}?\s(?:src|href|poster)=["']?([^"'\s>]{1,500})/gi,
    IMPORT,
    CSS_URL,
  ],
  css: [CSS_URL],
  script: [
    /["'`](\.{0,2}\/[^"'`\n\\<>]{1,500})["'`]/g,
    /(?:fetch|URL|Worker|importScripts)\(\s*["'`]([^"'`\n]{1,500})["'`]/g,
    CSS_URL,
  ],
  other: [],
};
const SRCSET = /<(?:img|source)\b[^<>]{0,1000}?\ssrcset=["']([^"'<>]{1,2000})/gi;

/** The paths that a part of an answer to `target` asks the browser to load. */
export function referencesIn(text: string, kind: Kind, target: string): string[] {
  const found = REFERENCES[kind].flatMap((pattern) =>
    [...text.matchAll(pattern)].map(([, address = '']) => address),
  );
  if (kind === 'html') {
    for (const [, set = ''] of text.matchAll(SRCSET))
      found.push(...set.split(',').map((each) => each.trim().split(/\s/)[0] ?? ''));
  }
  const asked = [...new URLSearchParams(target.split('?')[1])].flat().join('\n');
  // A script's own fetches start from the page, which most often is at the root.
  const bases = kind === 'script' ? [target, '/'] : [target];
  return found
    .filter((address) => !asked.includes(address))
    .flatMap((address) => bases.map((base) => URL.parse(address, `http://app${base}`)))
    .flatMap((url) => (url?.host === 'app' && plainPath(url.pathname)) || []);
}
