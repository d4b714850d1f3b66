import { expect } from 'vitest';
import { expectAccessible } from './axe.ts';
import { screenshot } from './browser.ts';

const MAX_TABS = 120;

/** Works the page with no pointer. */
export function keyboardOf(page) {
  const { keyboard } = page;
  async function tabTo(target) {
    await target.waitFor();
    for (let tabs = 0; tabs < MAX_TABS; tabs++) {
      if (await target.evaluate((element) => element === document.activeElement)) return;
      await keyboard.press('Tab');
    }
    expect.fail(`Tab does not lead to ${target}.`);
  }
  return {
    tabTo,
    press: (keys) => keyboard.press(keys),
    type: (text) => keyboard.type(text),
    use: (target) => tabTo(target).then(() => keyboard.press('Enter')),
    async command(title) {
      await keyboard.press('Control+Shift+P');
      await page.getByRole('combobox', { name: 'Command palette' }).waitFor();
      await keyboard.type(title);
      await page.getByRole('option', { name: title, selected: true }).waitFor();
      await keyboard.press('Enter');
      await page.getByRole('combobox', { name: 'Command palette' }).waitFor({ state: 'detached' });
    },
  };
}

/** The controls that an edge cuts off, where no scrolling brings them back. */
const cutOff = () =>
  [...document.querySelectorAll('button, input, textarea, [role=tab]')].flatMap((control) => {
    const box = control.getBoundingClientRect();
    if (
      box.width < 2 ||
      !control.checkVisibility({ visibilityProperty: true }) ||
      control.closest('.monaco-editor, .xterm, [inert]')
    )
      return [];
    for (let outer = control.parentElement; outer; outer = outer.parentElement) {
      const { overflowX } = getComputedStyle(outer);
      if (/auto|scroll/.test(overflowX)) return [];
      const { left, right } = outer.getBoundingClientRect();
      if (overflowX !== 'visible' && (box.left < left - 1 || box.right > right + 1))
        return control.outerHTML.slice(0, 160);
      if (getComputedStyle(outer).position === 'fixed') break;
    }
    return box.left < 0 || box.right > innerWidth ? control.outerHTML.slice(0, 160) : [];
  });

/** Checks the screen with axe in dark and light, and that it fits, at its own size and at 4K. */
export async function lookAt(page, name) {
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    await expectAccessible(page).catch((error) =>
      expect.soft(error.actual ?? error, `${name}, ${colorScheme}`).toEqual([]),
    );
  }
  const small = page.viewportSize();
  expect.soft(await page.evaluate(cutOff), name).toEqual([]);
  await screenshot(page, `tour-${name}`);
  await page.setViewportSize({ width: 3840, height: 2160 });
  await screenshot(page, `tour-4k-${name}`);
  expect.soft(await page.evaluate(cutOff), `${name} at 4K`).toEqual([]);
  await page.setViewportSize(small);
}
