import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createHarbour } from '../api/harbour.js';

const boat = (length) => ({ name: 'Tern', kind: 'Sailboat', length });

test('a boat gets the shortest free berth that fits', () => {
  const harbour = createHarbour();
  const berths = [12, 12.1, 9, 9].map((length) => harbour.moor(boat(length)).id);
  assert.deepEqual(berths, ['A3', 'A5', 'A4', 'A6']);
});

test('a boat is refused until a berth that fits comes free', () => {
  const harbour = createHarbour();
  const { id } = harbour.moor(boat(20)).boat;
  harbour.moor(boat(20));
  assert.throws(() => harbour.moor(boat(20)), { status: 409 });
  harbour.depart(id);
  assert.equal(harbour.moor(boat(20)).id, 'A7');
});

test('a boat needs a name, a known kind and a length', () => {
  for (const input of [null, { ...boat(5), name: ' ' }, { ...boat(5), kind: '' }, boat(0), boat('5')]) {
    assert.throws(() => createHarbour().moor(input), { status: 400 });
  }
});
