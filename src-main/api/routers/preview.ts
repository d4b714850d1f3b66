import { z } from 'zod';
import { contextSchema, findingsSchema } from '../../preview/pages.ts';
import { portSchema } from '../../sessions/settings.ts';
import { router, sessionProcedure } from '../trpc.ts';

const MAX_CONSOLE_CHARS = 1024 * 1024;

const portProcedure = sessionProcedure.input(z.object({ port: portSchema }));

export const previewRouter = router({
  listening: sessionProcedure.query(({ ctx, input }) => ctx.bench.listening.of(input.id)),
  ports: sessionProcedure.query(({ ctx, input }) => ctx.bench.ports.list(input.id)),
  url: portProcedure.query(({ ctx, input }) => ctx.bench.ports.urlOf(input.id, input.port)),
  expose: portProcedure
    .input(z.object({ kind: z.enum(['http', 'tcp']).optional(), asLocalhost: z.boolean().optional() }))
    .mutation(({ ctx, input }) => ctx.bench.ports.expose(input.id, input.port, input)),
  remove: portProcedure.mutation(({ ctx, input }) => ctx.bench.ports.remove(input.id, input.port)),
  remap: sessionProcedure.mutation(({ ctx, input }) => ctx.bench.ports.remap(input.id)),

  hosts: sessionProcedure.query(({ ctx: { bench }, input: { id } }) => ({
    ...bench.hosts.reach(id),
    blocked: bench.hosts.blocked(id, bench.ports.origins(id)),
  })),
  allowHost: sessionProcedure
    .input(z.object({ host: z.string().max(1000), allow: z.boolean().default(true) }))
    .mutation(({ ctx, input }) => ctx.bench.hosts.setAllowed(input.id, input.host, input.allow)),
  /** For what a window stopped. The browser reports what the page's policy stopped to the proxy. */
  noteBlocked: sessionProcedure
    .input(z.object({ address: z.string().max(8000) }))
    .mutation(({ ctx: { bench }, input: { id, address } }) =>
      bench.hosts.noteBlocked(id, address, bench.ports.origins(id)),
    ),
  clearBlocked: sessionProcedure.mutation(({ ctx, input }) => ctx.bench.hosts.clear(input.id)),

  /** Lines for the Browser log. */
  log: sessionProcedure
    .input(z.object({ text: z.string().max(MAX_CONSOLE_CHARS) }))
    .mutation(({ ctx, input }) => ctx.bench.logs.append(input.id, 'browser', input.text)),
  show: sessionProcedure
    .input(z.object({ context: contextSchema }))
    .mutation(({ ctx, input }) => ctx.bench.pages.show(input.id, input.context)),
  context: sessionProcedure.query(({ ctx, input }) => ctx.bench.pages.context(input.id)),
  questions: sessionProcedure.subscription(({ ctx, input, signal }) =>
    ctx.bench.pages.questions(input.id, signal),
  ),
  answer: sessionProcedure
    .input(z.object({ key: z.string(), findings: findingsSchema.nullable() }))
    .mutation(({ ctx, input }) => ctx.bench.pages.answer(input.key, input.findings)),
  inspect: sessionProcedure
    .input(z.object({ screenshot: z.boolean().optional() }))
    .query(async ({ ctx, input, signal }) => {
      const { screenshot, ...findings } = await ctx.bench.pages.inspect(input.id, input, signal);
      return { ...findings, screenshot: screenshot?.toString('base64') };
    }),
});
