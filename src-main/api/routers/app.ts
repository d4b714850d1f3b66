import { z } from 'zod';
import { gatherDiagnostics } from '../../diagnostics/gather.ts';
import { type Check, diagnose } from '../../sandbox/doctor.ts';
import { procedure, router } from '../trpc.ts';

const MAX_PREFERENCE_CHARS = 1024 * 1024;

export const appRouter = router({
  changes: procedure.subscription(({ ctx, signal }) => ctx.bench.changes.batches(signal)),

  /** Whether Podman answers. Quick once it has. */
  engine: procedure.query(async ({ ctx }) => {
    const { version, rootless } = (await ctx.bench.sandboxes.podman()).facts;
    return { version, rootless };
  }),

  doctor: procedure.query(
    ({ ctx }): Promise<Check[]> => Array.fromAsync(diagnose(() => ctx.bench.sandboxes.podman())),
  ),

  diagnostics: procedure.mutation(({ ctx }) => gatherDiagnostics(ctx.bench)),

  /** What windows remember: layout, open tabs and the like. */
  preferences: procedure.query(({ ctx }) => ctx.bench.preferences.below('ui/')),

  remember: procedure
    .input(
      z.object({
        key: z.string().max(4096),
        value: z
          .unknown()
          .refine((value) => (JSON.stringify(value)?.length ?? 0) <= MAX_PREFERENCE_CHARS)
          .optional(),
      }),
    )
    .mutation(({ ctx, input }) => ctx.bench.preferences.set(`ui/${input.key}`, input.value)),
});
