import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { isOver, newWay, wayAfterRestart } from '../../src-main/model/comparison.ts';
import { fromPage } from '../../src-preload/page/protocol.ts';
import { Mirror, OWN_NAVIGATION_MS } from '../../src-renderer/ways/mirror.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] }));
afterEach(() => void vi.useRealTimers());

const target = { tag: 'button', names: [], nth: 0, of: 1, shown: true };
const CLICK = { kind: 'click', target, x: 0.5, y: 0.5 };
const SCROLL = { kind: 'scroll', x: 0, y: 1 };

function comparison() {
  const state = { focus: null, route: '/', done: [] };
  const mirror = new Mirror((route) => (state.route = route));
  for (const key of 'abc') {
    mirror.join(key, {
      route: () => '/',
      go: (route) => state.done.push(`${key} ${route}`),
      replay: ({ kind }) => state.done.push(`${key} ${kind}`),
      hasFocus: () => state.focus === key,
    });
  }
  const click = (key) => {
    mirror.pointerIn(key);
    state.focus = key;
    mirror.acted(key, CLICK);
  };
  return { mirror, state, click, taken: () => state.done.splice(0) };
}

test('a pane that the user never went into moves no other, whatever it says and even if it takes the focus', async () => {
  const step = fc.constantFrom(
    ({ mirror }) => mirror.acted('a', CLICK),
    ({ mirror }) => mirror.acted('a', SCROLL),
    ({ mirror }) => mirror.arrived('a', '/elsewhere'),
    ({ mirror }) => mirror.missed('a'),
    ({ state }) => (state.focus = 'a'),
    ({ state }) => (state.focus = 'b'),
    ({ mirror }) => mirror.pointerIn('b'),
    ({ mirror }) => mirror.pointerOut('b'),
    ({ mirror }) => mirror.tabbedInto('c'),
    () => vi.advanceTimersByTime(OWN_NAVIGATION_MS),
  );
  await fc.assert(
    fc.property(fc.array(step), (steps) => {
      const panes = comparison();
      for (const each of steps) each(panes);
      expect(panes.state).toMatchObject({ done: [], route: '/' });
    }),
  );
});

test('typing goes on being mirrored when the pointer moves off, and the pane under it can only scroll', () => {
  const { mirror, click, taken } = comparison();
  click('a');
  expect(taken()).toEqual(['b click', 'c click']);
  mirror.pointerOut('a');
  mirror.pointerIn('b');
  mirror.acted('a', { kind: 'input', target, value: 'x' });
  mirror.acted('b', CLICK);
  mirror.acted('b', SCROLL);
  expect(taken()).toEqual(['b input', 'c input', 'a scroll', 'c scroll']);
});

test('a pane follows a navigation unless it answered the click with its own', () => {
  const { mirror, state, click, taken } = comparison();
  click('a');
  taken();
  mirror.arrived('a', '/boats/1');
  mirror.arrived('b', '/boats/2');
  expect(taken()).toEqual([]);
  vi.advanceTimersByTime(OWN_NAVIGATION_MS);
  expect(taken()).toEqual(['c /boats/1']);
  expect(state.route).toBe('/boats/1');

  click('a');
  taken();
  mirror.arrived('a', '/about');
  mirror.missed('b');
  expect(taken()).toEqual(['b /about']);
});

test.each([
  ['moves', ['b scroll', 'c scroll', 'b /next', 'c /next']],
  ['off', []],
])('with mirroring set to %s, no click is passed on', (mirroring, expected) => {
  const { mirror, click, taken } = comparison();
  mirror.mirroring = mirroring;
  click('a');
  mirror.acted('a', SCROLL);
  mirror.arrived('a', '/next');
  expect(taken()).toEqual(expected);
});

test('an act that is malformed or too large is dropped, and nothing else rides along with a good one', () => {
  const read = (act) => fromPage.safeParse({ type: 'acted', act }).data?.act;
  expect(read({ ...CLICK, script: 'x' })).toEqual(CLICK);
  for (const bad of [
    { ...CLICK, kind: 'submit' },
    { ...CLICK, x: Number.NaN },
    { ...CLICK, target: { ...target, nth: -1 } },
    { ...CLICK, target: { ...target, names: [{ by: 'constructor', name: '', nth: 0 }] } },
    { kind: 'input', target, value: 'x'.repeat(100_001) },
  ])
    expect(read(bad)).toBeUndefined();
});

test('after a restart no way claims to be under way, and finished work stays finished', () => {
  const after = (phase) => wayAfterRestart(newWay('id', 'Way A', { phase }));
  expect(['queued', 'starting', 'working'].map(after).every(isOver)).toBe(true);
  expect(['checking', 'done', 'stopped'].map((phase) => after(phase).phase)).toEqual([
    'done',
    'done',
    'stopped',
  ]);
});
