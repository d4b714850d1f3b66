import { TRPCClientError } from '@trpc/client';
import type { Problem } from '../../src-main/common/errors.ts';
export class ProblemError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  const sent = error instanceof TRPCClientError ? (error.data?.problem as Problem | undefined) : undefined;
  return sent ?? { code: 'failed', message: error instanceof Error ? error.message : String(error) };
}
