import { createInterface } from 'node:readline';

/** Whether a change to the system goes ahead (`granted`), is put to the user (`ask`), or cannot be. */
export function consentFor({ isRoot, ci, hasTerminal }) {
  const inCi = !['', '0', 'false'].includes((ci ?? '').toLowerCase());
  if (isRoot || inCi) return 'granted';
  return hasTerminal ? 'ask' : 'unavailable';
}

export const isYes = (answer) => /^(y|yes)?$/i.test(answer.trim());

export function confirm(question) {
  // In the terminal's own line mode, Ctrl-C still ends the process.
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(`${question} [Y/n] `);
  return new Promise((resolve) => {
    lines.once('close', () => resolve(false));
    lines.once('line', (answer) => {
      resolve(isYes(answer));
      lines.close();
    });
  });
}
