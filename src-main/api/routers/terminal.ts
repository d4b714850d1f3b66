import { z } from 'zod';
import { sizeSchema } from '../sockets/terminal.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

export const terminalRouter = router({
  list: sessionProcedure.query(({ ctx, input }) => ctx.bench.terminals.list(input.id)),
  open: sessionProcedure
    .input(z.object({ size: sizeSchema.default({ cols: 80, rows: 24 }) }))
    .mutation(({ ctx, input }) => ctx.bench.terminals.open(input.id, input.size)),
  close: procedure
    .input(z.object({ terminal: z.string() }))
    .mutation(({ ctx, input }) => ctx.bench.terminals.close(input.terminal)),
});
