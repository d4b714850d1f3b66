const MAX_NAMES = 20;

/** A sentence and, indented on a line each, what it is about. Nothing if there are no names. */
export function named(sentence: string, names: string[]): string[] {
  if (names.length === 0) return [];
  const more = names.length > MAX_NAMES ? [`and ${names.length - MAX_NAMES} more`] : [];
  // A sandbox chose these names, and they go to a terminal.
  const lines = [...names.slice(0, MAX_NAMES), ...more].map((name) => `  ${name.replace(/\p{Cc}/gu, '?')}`);
  return [sentence, ...lines];
}
