import { z } from 'zod';
import type { Terminals } from '../../terminal/terminals.ts';
import { sizeSchema } from '../sockets/terminal.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

interface Needs {
  terminals: Terminals;
}

export const terminalRouter = ({ terminals }: Needs) =>
  router({
    list: sessionProcedure.query(({ input }) => terminals.list(input.id)),
    open: sessionProcedure
      .input(z.object({ size: sizeSchema.default({ cols: 80, rows: 24 }) }))
      .mutation(({ input }) => terminals.open(input.id, input.size)),
    close: procedure
      .input(z.object({ terminal: z.string() }))
      .mutation(({ input }) => terminals.close(input.terminal)),
  });
