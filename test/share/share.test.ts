import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toPublic } from '../../src-main/preview/site.ts';
import { parseListen, shareAddresses } from '../../src-main/share/addresses.ts';
import { judge, nameKey, plainPath, referencesIn } from '../../src-main/share/filePolicy.ts';
import { FailedAttempts } from '../../src-main/share/guesses.ts';
import { splitCookies } from '../../src-main/share/paths.ts';

const verdict = (target, referenced = []) => judge(target, (path) => referenced.includes(path));

test.each([
  '/@fs/workspace/secret.js',
  '/base/@fs/etc/passwd?raw',
  '/%40fs/workspace/a',
  '/@id/./a.js',
  '/.env',
  '/.git/config',
  '/node_modules/a/package.json',
  '/node_modules/.vite/deps/../../../a.js',
  '/@fs/other/node_modules/.vite/deps/a.js',
  '/a/%2e%2e/b',
  '/a/%252e%252e/b',
  '/a\\b',
  '/a%00.png',
  '/%ff',
  '/__open-in-editor?file=a',
  '/__nextjs_source-map?filename=a',
  '/?__debugger__=yes',
])('a visitor is refused %s', (target) => {
  expect(verdict(target).kind).toBe('refuse');
});

test('what the app refers to is served, but never a tool', () => {
  expect(verdict('/@fs/workspace/lib/a.js?t=1', ['/@fs/workspace/lib/a.js']).kind).toBe('allow');
  expect(verdict('/__open-in-editor', ['/__open-in-editor']).kind).toBe('refuse');
  expect(verdict('/_next/static/chunks/app/page.js').kind).toBe('allow');
  expect(verdict('/api/boats?sort=a.b').kind).toBe('unless-file');
});

test("however a file's address is spelled, it is looked up by that file's name or refused", async () => {
  const spelled = (text) =>
    fc
      .tuple(
        ...[...text].map((char) =>
          fc.constantFrom(char, char.toUpperCase(), `%${char.charCodeAt(0).toString(16)}`),
        ),
      )
      .map((chars) => chars.join(''));
  const target = fc.tuple(
    fc.constantFrom('/', '//', '/base/', '/a%2f'),
    spelled('secret'),
    fc.constantFrom('.ts', '.js', '%2ejs', '.ts.map'),
    fc.constantFrom('', '/', '?raw', '?a/b', '#x'),
  );
  await fc.assert(
    fc.property(target, (parts) => {
      expect(verdict(parts.join(''))).toEqual({ kind: 'unless-named', key: nameKey('secret.ts') });
    }),
  );
  await fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('/', '.', '%2e', '%2f', '%25', '2e', 'a', '\\') }),
      (text) => !/(^|\/)\.\.(\/|$)|\\/.test(plainPath(`/${text}`) ?? ''),
    ),
  );
});

test('references are taken from code and tags, and not from what a visitor could have typed', () => {
  const script =
    'import a from "./a.js?t=1"; fetch("data.json"); const name = "package.json"; import("https://cdn.example/x.js")';
  expect(new Set(referencesIn(script, 'script', '/src/main.js'))).toEqual(
    new Set(['/src/a.js', '/a.js', '/src/data.json', '/data.json']),
  );
  const page =
    '<script type=module src="/m.js"></script><img srcset="a.png 1x, b.png 2x"><a href="/secret.js">"/secret.js"</a><img src="/echo.js">';
  expect(referencesIn(page, 'html', '/p/?q=%2Fecho.js')).toEqual(['/m.js', '/p/a.png', '/p/b.png']);
  expect(referencesIn('a{background:url(../i.svg)}', 'css', '/css/a.css')).toEqual(['/i.svg']);
});

test('an address gets ten wrong links a minute, and many addresses together no more than that each', () => {
  const guesses = new FailedAttempts();
  for (let second = 0; second < 10; second++) {
    expect(guesses.exhausted('a', second * 1000)).toBe(false);
    guesses.noteWrong('a', second * 1000);
  }
  expect([
    guesses.exhausted('a', 59_999),
    guesses.exhausted('b', 59_999),
    guesses.exhausted('a', 60_000),
  ]).toEqual([true, false, false]);
  for (let address = 0; address < 1010; address++) guesses.noteWrong(String(address), 100_000);
  expect(guesses.exhausted('one more', 100_000)).toBe(true);
});

test('the default address is on the local network, and never a public one or a bridge', () => {
  const of = (all) =>
    shareAddresses(
      Object.fromEntries(Object.entries(all).map(([name, address]) => [name, [{ family: 'IPv4', address }]])),
    ).map(({ name, audience }) => `${name} ${audience}`);
  expect(
    of({ lo: '127.0.0.1', podman1: '10.89.0.1', tailscale0: '100.70.0.1', wlan0: '192.168.1.5' }),
  ).toEqual(['wlan0 local-network', 'tailscale0 local-network', 'lo this-computer']);
  expect(of({ eth0: '203.0.113.7', lo: '127.0.0.1' })).toEqual(['lo this-computer', 'eth0 internet']);
  expect(parseListen('localhost:8080')).toEqual({ address: '127.0.0.1', port: 8080 });
  for (const bad of ['example.com', '1.2.3', '127.0.0.1:0', ''])
    expect(() => parseListen(bad)).toThrow('not an IPv4 address');
});

test("behind one origin, an app's own address stays, and another port's gets its path", () => {
  const origins = { 3000: 'https://demo.example/__share/port/3000', 5173: 'https://demo.example' };
  expect(toPublic('wss://demo.example/?token=1', origins)).toBe('wss://demo.example/?token=1');
  expect(toPublic('http://localhost:3000/a', origins)).toBe(`${origins[3000]}/a`);
  expect(toPublic(`${origins[3000]}/a`, origins)).toBe(`${origins[3000]}/a`);
});

test("Berth's cookies are taken out, and the app's stay as they were", () => {
  expect(splitCookies('a=1; berth-share-1=x;b="2=3"; berth-share-2=y')).toEqual({
    own: new Map([
      ['berth-share-1', 'x'],
      ['berth-share-2', 'y'],
    ]),
    rest: 'a=1; b="2=3"',
  });
});
