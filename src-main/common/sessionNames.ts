import { randomInt } from 'node:crypto';

/** Leaves room for a suffix within a DNS label's 63 characters. */
const MAX_SLUG_CHARS = 40;

/** Text as something that is both a DNS label and part of a branch name. */
export function slugify(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['session'];
  return words.join('-').slice(0, MAX_SLUG_CHARS).replace(/-$/, '');
}

/** `wanted`, or the first of `wanted-2`, `wanted-3` and so on that is free. */
export function firstFree(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted}-${count}`;
  return name;
}

const MOODS =
  'Amber Brisk Calm Clear Early Fair Gentle Misty North Quiet Silver Slack South Still Swift West'.split(' ');
const PLACES =
  'anchor bay beacon cape channel cove current harbour inlet jetty lagoon pier quay reef sound tide'.split(
    ' ',
  );

export const generateName = (): string =>
  `${MOODS[randomInt(MOODS.length)]} ${PLACES[randomInt(PLACES.length)]}`;
