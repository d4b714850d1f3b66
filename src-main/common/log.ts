import { appendFileSync, renameSync, statSync } from 'node:fs';
import { messageOf } from './errors.ts';

/** One full file and one before it are kept. */
const MAX_LOG_BYTES = 1024 * 1024;

let file: string | undefined;

export function logTo(path: string): void {
  file = path;
}

/** Berth's own log, for failures that have no caller left to tell. */
export function log(what: string, error?: unknown): void {
  if (!file) return;
  try {
    appendFileSync(file, `${new Date().toISOString()} ${what}${error ? `: ${messageOf(error)}` : ''}\n`);
    if (statSync(file).size > MAX_LOG_BYTES) renameSync(file, `${file}.1`);
  } catch {
    // A full disk must not turn a note about one failure into another.
  }
}

/** For `.catch()` on work that nobody waits for. */
export const logged =
  (what: string) =>
  (error: unknown): void =>
    log(what, error);
