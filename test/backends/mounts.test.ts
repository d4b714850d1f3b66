import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { planMounts } from '../../src-main/backends/podman/mounts.ts';
import { parentsOf, pathBelow } from '../../src-main/common/paths.ts';

const path = fc
  .array(fc.constantFrom('a', 'b', '..c', 'd e'), { minLength: 1, maxLength: 4 })
  .map((parts) => parts.join('/'));

test('the way down is found exactly for what is inside', async () => {
  await fc.assert(
    fc.property(path, path, (parent, child) => {
      const inside = `${child}/`.startsWith(`${parent}/`);
      expect(pathBelow(`/${parent}`, `/${child}`)).toBe(inside ? child.slice(parent.length + 1) : null);
    }),
  );
});

test('hidden folders are covered, read-only ones stay so, and no folder on the way can be renamed', async () => {
  await fc.assert(
    fc.property(
      fc.array(path, { maxLength: 3 }),
      fc.uniqueArray(path, { maxLength: 3 }),
      path,
      (hidden, readOnly, probe) => {
        const mounts = planMounts('/host', hidden, readOnly);
        const at = (each) => mounts.find(({ target }) => target === `/workspace/${each}`);
        expect(new Set(mounts.map(({ target }) => target)).size).toBe(mounts.length);
        const chain = [...parentsOf(probe), probe];
        const deepest = chain.map(at).findLast(Boolean) ?? mounts[0];
        const isHidden = chain.some((each) => hidden.includes(each));
        expect(deepest.kind).toBe(isHidden ? 'cover' : 'folder');
        if (!isHidden) expect(deepest.readOnly).toBe(chain.some((each) => readOnly.includes(each)));
        for (const { target } of mounts.slice(1))
          expect(parentsOf(target.slice('/workspace/'.length)).every(at)).toBe(true);
      },
    ),
    { numRuns: 500 },
  );
});
