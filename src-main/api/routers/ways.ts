import { z } from 'zod';
import { consentSchema } from '../../checkpoints/inPlace.ts';
import { kindSchema, waysSchema } from '../../model/comparison.ts';
import type { Ways } from '../../ways/ways.ts';
import { router, sessionProcedure } from '../trpc.ts';

const comparisonProcedure = sessionProcedure.input(z.object({ kind: kindSchema }));
const wayProcedure = sessionProcedure.input(z.object({ way: z.string() }));

interface Needs {
  ways: Ways;
}

export const waysRouter = ({ ways }: Needs) =>
  router({
    get: comparisonProcedure.query(({ input }) => ways.get(input.id, input.kind)),
    diff: comparisonProcedure
      .input(z.object({ from: z.string(), to: z.string() }))
      .query(({ input }) => ways.diff(input.id, input.kind, input.from, input.to)),
    wake: comparisonProcedure.mutation(({ input }) => ways.wake(input.id, input.kind)),
    discard: comparisonProcedure.mutation(({ input }) => ways.discard(input.id, input.kind)),

    start: sessionProcedure
      .input(waysSchema)
      .mutation(({ input: { id, ...message } }) => ways.start(id, message)),
    showBefore: sessionProcedure
      .input(z.object({ checkpoint: z.string() }))
      .mutation(({ input }) => ways.showBefore(input.id, input.checkpoint)),

    retry: wayProcedure.mutation(({ input }) => ways.retry(input.id, input.way)),
    stop: wayProcedure.mutation(({ input }) => ways.stop(input.id, input.way)),
    checkAgain: wayProcedure.mutation(({ input }) => ways.checkAgain(input.id, input.way)),
    /** The user's own files that keeping a way would change. */
    affected: wayProcedure.query(({ input }) => ways.affected(input.id, input.way)),
    keep: wayProcedure.input(consentSchema).mutation(({ input }) => ways.keep(input.id, input.way, input)),
  });
