import { z } from 'zod';
import { portSchema } from '../../sessions/settings.ts';
import { router, sessionProcedure } from '../trpc.ts';

const portProcedure = sessionProcedure.input(z.object({ port: portSchema }));

export const previewRouter = router({
  listening: sessionProcedure.query(({ ctx, input }) => ctx.bench.listening.of(input.id)),
  url: portProcedure.query(({ ctx, input }) => ctx.bench.ports.urlOf(input.id, input.port)),
  expose: portProcedure.mutation(({ ctx, input }) => ctx.bench.ports.expose(input.id, input.port)),
  remap: sessionProcedure.mutation(({ ctx, input }) => ctx.bench.ports.remap(input.id)),
});
