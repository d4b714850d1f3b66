import { expect } from 'vitest';
import { say } from './model.ts';

/** Ways ask the model side by side, so each gets the replies that are listed under its instruction. */
export function playWays(model, scripts) {
  model.play();
  model.otherwise = (body, response) => {
    const message = JSON.stringify(body.messages.findLast(({ role }) => role === 'user'));
    const [, replies] = Object.entries(scripts).find(([instruction]) => message.includes(instruction));
    const reply = replies.length > 1 ? replies.shift() : (replies[0] ?? say('Done.'));
    return typeof reply === 'function' ? reply(body, response) : reply;
  };
}

export const waysOf = async (berth, id) => (await berth.api.ways.get.query({ id, kind: 'ways' })).ways;

export async function untilPhases(berth, id, phases) {
  await expect.poll(async () => (await waysOf(berth, id)).map(({ phase }) => phase)).toEqual(phases);
  return waysOf(berth, id);
}

export const paneOf = (page, name) => page.getByRole('region', { name, exact: true });

export const appOf = (page, name) => page.frameLocator(`iframe[title="${name}"]`);

/** Clicks as a hand does: the pointer comes into the pane first. */
export async function press(page, element) {
  await element.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await element.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await element.click();
}
