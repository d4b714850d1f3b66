import { InvalidArgumentError } from 'commander';
import { problemOfCall } from '../api/client.ts';
import type { Problem, ProblemCode } from '../common/errors.ts';

export const EXIT = { failure: 1, usage: 2, conflict: 3, execFailure: 125 } as const;

const EXIT_BY_CODE: Partial<Record<ProblemCode, number>> = {
  invalid: EXIT.usage,
  conflict: EXIT.conflict,
  stale: EXIT.conflict,
  limit: EXIT.conflict,
  'sandbox-limit': EXIT.conflict,
};

/** Shows control and direction characters as escapes, so that a project's text cannot redraw the terminal. */
export const printable = (text: string): string =>
  text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`);

export const printJson = (value: unknown): void =>
  void process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);

/** Progress and errors. */
export const note = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

export const describeProblem = ({ message, detail, fix }: Problem): string =>
  [message, detail, fix].filter(Boolean).join('\n');

export function fail(error: unknown): void {
  const problem = problemOfCall(error);
  note(`berth: ${describeProblem(problem)}`);
  process.exitCode = EXIT_BY_CODE[problem.code] ?? EXIT.failure;
}

export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function parsePort(text: string): number {
  const port = /^\d+$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > 65535) throw new InvalidArgumentError('A port is a whole number from 1 to 65535.');
  return port;
}
