import { transformSync } from 'esbuild';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mayLoad } from '../../src-main/desktop/urls.ts';
import { HtmlRewriter } from '../../src-main/preview/html.ts';
import { berthPolicy, widenPolicy } from '../../src-main/preview/policy.ts';
import { headersForBrowser } from '../../src-main/preview/replies.ts';
import { headersForApp } from '../../src-main/preview/requests.ts';
import { cookieForFrames, toLocal, toPublic } from '../../src-main/preview/site.ts';
import { originalPlace } from '../../src-preload/page/sourceMap.ts';
import { parseAddress } from '../../src-renderer/preview/routes.ts';
import { workspaceSource } from '../../src-renderer/preview/source.ts';

const origins = { 5173: 'http://app.localhost:20001', 8000: 'http://app.localhost:20002' };
const WORKBENCH = 'http://127.0.0.1:4000';
const site = { origins, framers: [WORKBENCH], bridge: true, wakes: true };
const offline = { online: false, allowed: [] };
const rest = fc.tuple(fc.constantFrom('/', '?', '#'), fc.string()).map((parts) => parts.join(''));

describe('addresses', () => {
  test('every name of this computer leads to the session, with the rest unchanged', async () => {
    const name = fc.constantFrom('localhost', 'LOCALHOST', '127.0.0.1', '[::1]', '0.0.0.0', 'app.localhost');
    await fc.assert(
      fc.property(fc.constantFrom('http', 'ws'), name, rest, (scheme, host, tail) => {
        expect(toPublic(`${scheme}://${host}:8000${tail}`, origins)).toBe(
          `${scheme}://app.localhost:20002${tail}`,
        );
        expect(toLocal(`${origins[8000]}/${tail}`, origins)).toBe(`http://localhost:8000/${tail}`);
      }),
    );
  });

  test('any other address stays', async () => {
    const near = [
      'http://localhost:80000',
      'http://localhost.test:8000',
      'http://localhost:8000@a.test',
      '/a',
      origins[5173],
    ];
    await fc.assert(
      fc.property(fc.oneof(fc.webUrl(), fc.constantFrom(...near)), rest, (start, tail) => {
        expect(toPublic(start + tail, origins)).toBe(start + tail);
      }),
    );
    expect(toLocal(`${origins[8000]}0`, origins)).toBe(`${origins[8000]}0`);
  });

  test('a shared site has origins of its own', () => {
    const tunnel = { 5173: 'https://a.example.test', 8000: 'https://b.example.test' };
    expect(toPublic('ws://localhost:8000/live', tunnel)).toBe('wss://b.example.test/live');
    expect(toPublic('https://b.example.test/x', tunnel)).toBe('https://b.example.test/x');
    const asked = { host: 'a.example.test', origin: tunnel[5173], 'x-forwarded-host': 'a.example.test' };
    expect(headersForApp(asked, { port: 5173, origins: tunnel, asLocalhost: true })).toEqual({
      host: 'localhost:5173',
      origin: 'http://localhost:5173',
    });
  });

  test('nothing typed into the address bar leaves the session', async () => {
    const typed = fc.tuple(
      fc.constantFrom('', '//', '\\', '@', 'localhost:8000', origins[8000]),
      fc.oneof(fc.string(), fc.webUrl()),
    );
    await fc.assert(
      fc.property(typed, (parts) => {
        const place = parseAddress(parts.join(''), 5173, origins);
        if (place) expect(new URL(origins[5173] + place.route).origin).toBe(origins[5173]);
      }),
    );
    expect(parseAddress(' orders?a=1 ', 5173, origins)).toEqual({ port: 5173, route: '/orders?a=1' });
    expect(parseAddress('http://localhost:8000/docs', 5173, origins)).toEqual({ port: 8000, route: '/docs' });
    expect(parseAddress('https://example.test', 5173, origins)).toBeNull();
  });

  test("the desktop pane never loads this computer's own ports, also online", () => {
    const rules = { origins, online: true, allowed: [] };
    for (const url of [
      WORKBENCH,
      'http://localhost',
      'ws://[::1]:1',
      'http://0x7f.1/',
      'http://other.localhost:20003',
      'file:///a',
    ])
      expect(mayLoad(url, rules), url).toBe(false);
    for (const url of ['ws://app.localhost:20001/', 'https://example.test'])
      expect(mayLoad(url, rules), url).toBe(true);
    expect(mayLoad('https://example.test', { ...rules, online: false })).toBe(false);
  });
});

describe('headers', () => {
  test('a cookie keeps its value and its other attributes', () => {
    expect(
      cookieForFrames('secure=samesite; Path=/; SameSite = Strict; secure; Domain=.localhost; HttpOnly;'),
    ).toBe('secure=samesite; Path=/; HttpOnly; SameSite=None; Secure; Partitioned');
  });

  test('Refresh and Link stay in the session', () => {
    const given = {
      refresh: '0; URL=http://localhost:8000/a',
      link: '<http://localhost:8000/b>; rel=preload',
    };
    expect(headersForBrowser(given, { site, port: 5173, reach: offline, asked: {} })).toMatchObject({
      refresh: `0; URL=${origins[8000]}/a`,
      link: `<${origins[8000]}/b>; rel=preload`,
    });
  });

  test.each([
    ["script-src 'self' 'unsafe-inline'", "script-src 'self' 'unsafe-inline'"],
    ["script-src 'nonce-a' 'unsafe-inline'", "script-src 'nonce-a' 'unsafe-inline' 'sha256-h'"],
    ["Frame-Ancestors 'none'; frame-ancestors *", `frame-ancestors ${WORKBENCH}`],
    ['img-src localhost:8000 ws://localhost:9', `img-src localhost:8000 ws://localhost:9 ${origins[8000]}`],
    [
      "default-src 'none'",
      `default-src 'none'; script-src 'sha256-h'; connect-src ${origins[5173]}/__berth/viewing`,
    ],
  ])('the policy "%s" gains only what Berth needs', (policy, widened) => {
    expect(widenPolicy(policy, site, 5173, 'sha256-h')).toBe(widened);
  });

  test('X-Frame-Options keeps its meaning for all but Berth', () => {
    expect(berthPolicy(site, offline, 'DENY')).toContain(`frame-ancestors ${WORKBENCH};`);
    expect(berthPolicy(site, offline, 'sameorigin')).toContain(`frame-ancestors 'self' ${WORKBENCH};`);
    expect(berthPolicy({ ...site, framers: [], bridge: false }, offline, 'DENY')).toMatch(
      /frame-ancestors 'none'$/,
    );
  });
});

describe('HTML', () => {
  const rewrite = (...chunks) => {
    const rewriter = new HtmlRewriter({
      script: '@',
      address: (each) => toPublic(each, origins),
      policy: (each) => `[${each}]`,
    });
    return chunks.map((chunk) => rewriter.write(chunk)).join('') + rewriter.write('', true);
  };
  const PAGES = [
    '\xef\xbb\xbf<!DOCTYPE html>\r\n<!-- <head> --><HTML data-a="b>c"><head><meta charset=latin1><title>\xe9</title>@<script>1</script>',
    '<!doctype html>@<header>a < b</header>',
    '@text alone',
    '<html><head>@</head><body><a href="http://localhost:8000">http://localhost:8000</a>',
    '\xff\xfe<\0p\0>\0',
  ];

  test('the script comes before anything that runs, however the page is cut into chunks', async () => {
    await fc.assert(
      fc.property(fc.constantFrom(...PAGES), fc.array(fc.nat(110)), (wanted, cuts) => {
        const page = wanted.replace('@', '');
        const edges = [0, ...cuts.map((cut) => cut + 2).sort((a, b) => a - b)];
        expect(rewrite(...edges.map((from, index) => page.slice(from, edges[index + 1])))).toBe(wanted);
      }),
      { numRuns: 500 },
    );
  });

  test('tags that load something, and policies, are changed across chunks', () => {
    expect(rewrite('<script src=http://local', 'host:5173/a.js></script>')).toBe(
      `@<script src=${origins[5173]}/a.js></script>`,
    );
    expect(
      rewrite(`<script type="module">import a from 'http://local`, `host:5173/a'</scr`, 'ipt>'),
    ).toContain(`from '${origins[5173]}/a'`);
    expect(rewrite('<meta http-equiv="Content-Security-Policy" content="a &#x27;b&#x27;">')).toContain(
      `content="[a 'b']"`,
    );
  });
});

describe('source files', () => {
  test('a place in built code leads to its line', async () => {
    await fc.assert(
      fc.property(fc.array(fc.nat(40), { minLength: 1, maxLength: 30 }), (gaps) => {
        const source = gaps.map((gap, index) => `${'\n'.repeat(gap)}call${index}_();`).join('\n');
        const { code, map } = transformSync(source, {
          sourcemap: true,
          sourcefile: 'a.js',
          minifyWhitespace: true,
        });
        const name = `call${gaps.length - 1}_`;
        const line = source.split('\n').findIndex((each) => each.startsWith(name));
        const sections = [{ offset: { line: 3, column: 0 }, map: JSON.parse(map) }];
        expect(originalPlace({ sections }, 3, code.indexOf(name))).toEqual({ file: 'a.js', line });
      }),
      { numRuns: 20 },
    );
  });

  test('a name becomes a path inside the workspace, or none', () => {
    expect(workspaceSource('/src/App.jsx:8', 'web')).toEqual({ path: 'web/src/App.jsx', line: 8 });
    expect(workspaceSource('/workspace/web/A.vue', 'web')).toEqual({ path: 'web/A.vue' });
    expect(workspaceSource('/workspace/../etc/hosts')).toBeNull();
  });
});
