import { initTRPC } from '@trpc/server';
import { ZodError, z } from 'zod';
import { type Problem, problemOf } from '../common/errors.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';

export interface Context {
  sandboxes: Sandboxes;
  /** Aborts when the client that made this call has gone, as on Ctrl-C. */
  gone: AbortSignal;
}

export function problemOfRequest(error: unknown): Problem {
  const issue = error instanceof ZodError ? error.issues[0] : undefined;
  return issue ? { code: 'invalid', message: issue.message } : problemOf(error);
}

const t = initTRPC.context<Context>().create({
  isDev: false,
  errorFormatter({ shape, error }) {
    const problem = problemOfRequest(error.cause ?? error);
    return { ...shape, message: problem.message, data: { ...shape.data, problem } };
  },
});

export const { router, procedure } = t;

/** A procedure about one session. Windows refetch by this `id`, so every such input names it so. */
export const sessionProcedure = procedure
  .input(z.object({ id: z.string() }))
  .use(async ({ ctx, input, next }) => next({ ctx: { sandbox: await ctx.sandboxes.find(input.id) } }));
