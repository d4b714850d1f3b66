import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isBusy } from '../../src-main/guest/terminal.ts';
import { DEFAULT_SETTINGS as TIMES } from '../../src-main/model/appSettings.ts';
import { afterRestart, canBecome, isUp } from '../../src-main/model/sandboxState.ts';
import {
  attention,
  heldUntil,
  NO_HOLDS,
  nextStep,
  record,
  SETTLE_MS,
} from '../../src-main/sandbox/holdRules.ts';
import { defaultLimit, makeRoom } from '../../src-main/sandbox/limit.ts';

const MINUTE = 60_000;
/** The holds after events, each at its minute. */
const after = (...events) =>
  events.reduce((holds, [minute, event]) => record(holds, event, minute * MINUTE, TIMES), NO_HOLDS);
/** The minute at which a sandbox that is ready since 0 pauses. */
const pausesAt = (holds, pinned = false) =>
  (nextStep({ state: 'ready', stateSince: 0, pinned, holds }, TIMES)?.at ?? Infinity) / MINUTE;

const viewing = (viewer = 'a') => ({ type: 'viewing', viewer });
const began = (what) => ({ type: 'began', what });
const ended = (what) => ({ type: 'ended', what });

describe('a viewer holds a sandbox', () => {
  test('while it is shown and gives input', () => {
    expect(pausesAt(after(...[0, 5, 10, 15].map((minute) => [minute, viewing()])))).toBe(21);
  });

  test('2 minutes more after it turns away, and under a minute more after it closes', () => {
    expect(pausesAt(after([0, viewing()], [1, { type: 'turned-away', viewer: 'a' }]))).toBe(3);
    expect(pausesAt(after([0, viewing()], [1, { type: 'closed', viewer: 'a' }]))).toBe(1.5);
  });

  test('on its own, whatever other viewers do', () => {
    expect(pausesAt(after([0, viewing('a')], [1, viewing('b')], [2, { type: 'closed', viewer: 'a' }]))).toBe(
      7,
    );
    expect(
      pausesAt(
        after(
          [0, viewing()],
          [1, { type: 'turned-away', viewer: 'a' }],
          [1, { type: 'closed', viewer: 'a' }],
        ),
      ),
    ).toBe(3);
  });

  test('until "Still there?" has counted down from 60 seconds, after 5 minutes with no input', () => {
    expect(attention(after([1, viewing()]), 'a', TIMES)).toEqual({ asksAt: 6 * MINUTE, endsAt: 7 * MINUTE });
    expect(attention(after([1, viewing()], [6.5, viewing()]), 'a', TIMES).asksAt).toBe(11.5 * MINUTE);
    expect(pausesAt(after([0, viewing()], [6, { type: 'turned-away', viewer: 'a' }]))).toBeLessThan(6);
  });

  test('and is not asked while a turn runs, nor for 5 minutes after it', () => {
    expect(attention(after([0, viewing()], [1, began('turn')]), 'a', TIMES).asksAt).toBe(Infinity);
    expect(attention(after([0, viewing()], [1, began('turn')], [30, ended('turn')]), 'a', TIMES).asksAt).toBe(
      35 * MINUTE,
    );
  });
});

test('a turn holds it to its end, plus 2 minutes', () => {
  expect(pausesAt(after([0, began('turn')]))).toBe(Infinity);
  expect(pausesAt(after([0, began('turn')], [40, ended('turn')]))).toBe(42);
});

test('jobs hold it until the last one ends', () => {
  const events = [
    [0, began('job')],
    [1, began('job')],
    [2, ended('job')],
    [40, ended('job')],
  ];
  expect(pausesAt(after(...events.slice(0, 3)))).toBe(Infinity);
  expect(pausesAt(after(...events)) * MINUTE).toBeCloseTo(40 * MINUTE + SETTLE_MS);
});

test('a busy command or TCP traffic holds it while it goes on; an idle dev server is not busy', () => {
  expect(pausesAt(after([9, { type: 'activity' }], [9.25, { type: 'activity' }]))).toBe(9.75);
  const sample = (ticks, bytes) => new Map([[7, { ticks, bytes }]]);
  expect(isBusy(sample(5000, 1e9), sample(5001, 1e9 + 300))).toBe(false);
  expect(isBusy(sample(5000, 0), sample(5150, 0))).toBe(true);
  expect(isBusy(sample(5000, 0), sample(5000, 200_000))).toBe(true);
  expect(isBusy(new Map(), sample(50, 0))).toBe(true);
});

test('a pin holds it until it is removed', () => {
  expect(pausesAt(NO_HOLDS, true)).toBe(Infinity);
  expect(pausesAt(NO_HOLDS, false) * MINUTE).toBe(SETTLE_MS);
});

test('a paused sandbox stops after 30 minutes, and no hold wakes one', () => {
  const situation = { stateSince: MINUTE, pinned: false, holds: after([2, viewing()]) };
  expect(nextStep({ ...situation, state: 'paused' }, TIMES)).toEqual({ to: 'stopped', at: 31 * MINUTE });
  for (const state of ['stopped', 'preparing', 'failed'])
    expect(nextStep({ ...situation, state }, TIMES)).toBeNull();
});

test('whatever happens, it is held while something is open, and never longer than 6 minutes after all has ended', async () => {
  const viewer = fc.constantFrom('a', 'b');
  const event = fc.oneof(
    fc.record({ type: fc.constantFrom('viewing', 'turned-away', 'closed'), viewer }),
    fc.record({ type: fc.constantFrom('began', 'ended'), what: fc.constantFrom('turn', 'job') }),
    fc.record({ type: fc.constantFrom('activity', 'started') }),
  );
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(8 * MINUTE), event), { size: 'medium' }), (steps) => {
      const open = { turn: 0, job: 0 };
      let [holds, now] = [NO_HOLDS, 0];
      for (const [wait, each] of steps) {
        if (each.type === 'ended' && open[each.what] === 0) continue;
        if (each.what) open[each.what] += each.type === 'began' ? 1 : -1;
        now += wait;
        holds = record(holds, each, now, TIMES);
        const until = heldUntil(holds, false, TIMES);
        if (open.turn + open.job > 0) expect(until).toBe(Infinity);
        else expect(until).toBeLessThanOrEqual(now + 6 * MINUTE);
        if (each.type !== 'closed' && each.type !== 'turned-away') expect(until).toBeGreaterThan(now);
      }
    }),
  );
});

test('room is made from the longest paused, never from a running one, and never more than needed', async () => {
  const occupants = fc
    .array(fc.option(fc.nat()))
    .map((all) => all.map((pausedSince, id) => ({ id: String(id), pausedSince })));
  await fc.assert(
    fc.property(occupants, fc.integer({ min: 1, max: 8 }), (all, limit) => {
      const victims = makeRoom(all, limit);
      expect(victims === null).toBe(all.filter(({ pausedSince }) => pausedSince === null).length >= limit);
      if (!victims) return;
      const left = all.filter(({ id }) => !victims.includes(id));
      expect(left.length).toBe(Math.min(all.length, limit - 1));
      const oldestLeft = Math.min(...left.map(({ pausedSince }) => pausedSince ?? Infinity));
      for (const id of victims) expect(all[id].pausedSince ?? NaN).toBeLessThanOrEqual(oldestLeft);
    }),
  );
  expect([2, 8, 128].map((gigabytes) => defaultLimit(gigabytes * 2 ** 30))).toEqual([2, 4, 16]);
});

test('no way through the lifecycle skips approval or preparation, and a restart of Berth ends in a state that can start', async () => {
  const kind = fc.constantFrom(
    'unprepared',
    'awaiting-approval',
    'preparing',
    'ready',
    'paused',
    'stopped',
    'failed',
  );
  await fc.assert(
    fc.property(fc.array(kind, { size: 'large' }), fc.boolean(), (wishes, prepared) => {
      const way = wishes.reduce(
        (taken, next) => (canBecome(taken.at(-1), next) ? taken.concat(next) : taken),
        ['awaiting-approval'],
      );
      if (way.length > 1) expect(way[1]).toBe('unprepared');
      for (const [index, state] of way.entries())
        if (state === 'ready') expect(['preparing', 'paused']).toContain(way[index - 1]);
      const restarted = afterRestart({ kind: way.at(-1) }, prepared);
      expect(isUp(restarted)).toBe(false);
      expect(canBecome(restarted.kind, 'preparing')).toBe(way.length > 1);
    }),
  );
});
