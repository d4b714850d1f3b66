export const PROBLEM_CODES = [
  /** The request itself is wrong: a bad port, path or option. */
  'invalid',
  'not-found',
  /** The sandbox or session is not in a state that allows this. */
  'conflict',
  /** A save whose file changed since it was loaded. */
  'stale',
  'limit',
  /** As many sandboxes run as the user allows. */
  'sandbox-limit',
  'too-large',
  /** The project folder or its settings cannot be used. */
  'project',
  'engine',
  'image',
  'setup',
  'port',
  'cancelled',
  'failed',
] as const;

export type ProblemCode = (typeof PROBLEM_CODES)[number];

/** A failure as the user reads it. It is plain data, so it can be stored and sent. */
export interface Problem {
  code: ProblemCode;
  message: string;
  /** What to do about it. */
  fix?: string;
  /** Output of the command that failed. */
  detail?: string;
}

export class BerthError extends Error {
  readonly problem: Problem;

  constructor(code: ProblemCode, message: string, more: Pick<Problem, 'fix' | 'detail'> = {}) {
    super(message);
    this.problem = { code, message, ...more };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message.trim() : String(error);
}

export function problemOf(error: unknown): Problem {
  if (error instanceof BerthError) return error.problem;
  // Cleaning up after a failure failed too; the first is the cause.
  if (error instanceof Error && 'suppressed' in error) return problemOf(error.suppressed);
  if (error instanceof Error && error.name === 'AbortError') {
    return { code: 'cancelled', message: 'It was cancelled.' };
  }
  const errno = errnoOf(error) ?? '';
  if (['ENOSPC', 'EDQUOT', 'SQLITE_FULL'].includes(errno))
    return { code: 'failed', message: 'The disk is full.', fix: 'Free some space and try again.' };
  if (isDamage(error)) {
    const fix = 'Quit Berth and start it again, which restores the database from its copy.';
    return { code: 'failed', message: "Berth's database is damaged.", fix };
  }
  return { code: 'failed', message: messageOf(error) };
}

export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export const isDamage = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(errnoOf(error) ?? '');

/** For `.catch()`: a path that is not there becomes `null`, any other failure stays one. */
export function nullIfMissing(error: unknown): null {
  if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR') return null;
  throw error;
}
