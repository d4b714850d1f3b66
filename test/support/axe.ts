import axe from 'axe-core';
import { expect } from 'vitest';

/** Fails on anything that axe finds in the workbench itself. Previewed pages and terminal contents are not ours. */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const found = await page.evaluate(async () => {
    await Promise.all(
      document
        .getAnimations()
        .flatMap((each) => (each.effect.getTiming().iterations === 1 ? each.finished.catch(() => {}) : [])),
    );
    const { violations } = await window.axe.run(
      { exclude: ['.xterm-rows'] },
      { iframes: false, runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] },
    );
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 160)} ${failureSummary}`),
    );
  });
  expect(found).toEqual([]);
}
