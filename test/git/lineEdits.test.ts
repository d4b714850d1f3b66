import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { withdrawal, withoutUndone } from '../../src-main/git/lineEdits.ts';

const words = (text) => text.split(' ').filter(Boolean);

test.each([
  // base, start, what the user has now, the session's text, the result
  ['a b c d', 'a B c d', 'a b c d', 'a B C d', 'a b C d'],
  ['a b c d', 'a B C d', 'a b C d', 'a B C d e', 'a b C d e'],
  ['a b c d', 'a B c d', 'a other c d', 'a B c D', 'a b c D'],
  ['a b c d', 'a B c d', 'A B c d', 'a B2 c d', 'a B2 c d'],
  ['a b c d', 'a c d', 'a b c d', 'a C d', 'a b C d'],
  ['a b', 'a x y z b', 'a x z b', 'a x y z b c', 'a x z b c'],
  ['a } b }', 'a } f } b }', 'a } b }', 'a } f } B }', 'a } B }'],
  ['a b c', 'a B c', 'a b c', 'a b C', 'a b C'],
  ['a b c', 'a B c', 'a b c', 'a B2 c', null],
  ['a b', 'a x y b', 'a b', 'a x inside y b', null],
])('from %s to %s, with %s at home, %s lands as %s', (base, start, mine, session, result) => {
  const withdraw = withdrawal(words(base), words(start), [words(mine)], []);
  expect(withdraw(words(session))?.join(' ') ?? null).toBe(result);
});

test('an edit of withdrawn lines stands once it has been landed', () => {
  const withdraw = withdrawal(words('a b c'), words('a B c'), [words('a B2 c')], [words('a B2 c')]);
  expect(withdraw(words('a B3 c'))).toEqual(words('a B3 c'));
});

/** Each line of a text is left, replaced, deleted or followed by new ones, by one side at most. */
const slots = fc.array(
  fc.record({
    by: fc.constantFrom('nobody', 'kept', 'withdrawn', 'session'),
    how: fc.constantFrom('replace', 'delete', 'append'),
  }),
  { maxLength: 12 },
);
const textOf = (all, ...sides) =>
  all.flatMap(({ by, how }, index) => {
    const changed = { replace: [`${by} ${index}`], delete: [], append: [`line ${index}`, `${by} ${index}`] }[
      how
    ];
    return [...(sides.includes(by) ? changed : [`line ${index}`]), `between ${index}`];
  });

test("just the withdrawn changes go, whatever the session's are", async () => {
  await fc.assert(
    fc.property(slots, (all) => {
      const withdraw = withdrawal(textOf(all), textOf(all, 'kept', 'withdrawn'), [textOf(all, 'kept')], []);
      expect(withdraw(textOf(all, 'kept', 'withdrawn', 'session'))).toEqual(textOf(all, 'kept', 'session'));
    }),
    { numRuns: 1000 },
  );
});

test('just the changes that were taken out by hand count as undone', async () => {
  await fc.assert(
    fc.property(slots, (all) => {
      const left = withoutUndone(
        textOf(all),
        textOf(all, 'kept', 'withdrawn'),
        textOf(all, 'kept', 'session'),
      );
      expect(left).toEqual(textOf(all, 'kept'));
    }),
    { numRuns: 1000 },
  );
});

test('with lines that repeat, all is withdrawn or nothing is, as the user has it', async () => {
  const text = fc.array(fc.constantFrom('a', 'b', '}', ''), { maxLength: 10 });
  await fc.assert(
    fc.property(text, text, text, (base, start, session) => {
      expect(withdrawal(base, start, [base], [])(start)).toEqual(base);
      expect(withdrawal(base, start, [start], [])(session)).toEqual(session);
    }),
    { numRuns: 2000 },
  );
});
