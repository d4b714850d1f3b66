import { z } from 'zod';
import { portSchema } from '../../model/settings.ts';
import type { Hosts } from '../../preview/hosts.ts';
import type { Listening } from '../../preview/listening.ts';
import type { Pages } from '../../preview/pages.ts';
import { contextSchema, findingsSchema } from '../../preview/pages.ts';
import type { Ports } from '../../preview/ports.ts';
import type { Logs } from '../../services/logs.ts';
import { router, sessionProcedure } from '../trpc.ts';

const MAX_CONSOLE_CHARS = 1024 * 1024;

const portProcedure = sessionProcedure.input(z.object({ port: portSchema }));

interface Needs {
  listening: Listening;
  ports: Ports;
  hosts: Hosts;
  pages: Pages;
  logs: Logs;
}

export const previewRouter = ({ listening, ports, hosts, pages, logs }: Needs) =>
  router({
    listening: sessionProcedure.query(({ input }) => listening.of(input.id)),
    ports: sessionProcedure.query(({ input }) => ports.list(input.id)),
    url: portProcedure.query(({ input }) => ports.urlOf(input.id, input.port)),
    expose: portProcedure
      .input(z.object({ kind: z.enum(['http', 'tcp']).optional(), asLocalhost: z.boolean().optional() }))
      .mutation(({ input }) => ports.expose(input.id, input.port, input)),
    remove: portProcedure.mutation(({ input }) => ports.remove(input.id, input.port)),
    remap: sessionProcedure.mutation(({ input }) => ports.remap(input.id)),

    hosts: sessionProcedure.query(({ input }) => ports.outsideHosts(input.id)),
    allowHost: sessionProcedure
      .input(z.object({ host: z.string().max(1000), allow: z.boolean().default(true) }))
      .mutation(({ input }) => hosts.setAllowed(input.id, input.host, input.allow)),
    /** For what a window stopped. The browser reports what the page's policy stopped to the proxy. */
    noteBlocked: sessionProcedure
      .input(z.object({ address: z.string().max(8000) }))
      .mutation(({ input }) => ports.noteBlocked(input.id, input.address)),
    clearBlocked: sessionProcedure.mutation(({ input }) => hosts.clear(input.id)),

    /** Lines for the Browser log. */
    log: sessionProcedure
      .input(z.object({ text: z.string().max(MAX_CONSOLE_CHARS) }))
      .mutation(({ input }) => logs.append(input.id, 'browser', input.text)),
    show: sessionProcedure
      .input(z.object({ context: contextSchema }))
      .mutation(({ input }) => pages.show(input.id, input.context)),
    context: sessionProcedure.query(({ input }) => pages.context(input.id)),
    questions: sessionProcedure.subscription(({ input, signal }) => pages.questions(input.id, signal)),
    answer: sessionProcedure
      .input(z.object({ key: z.string(), findings: findingsSchema.nullable() }))
      .mutation(({ input }) => pages.answer(input.key, input.findings)),
    inspect: sessionProcedure
      .input(z.object({ screenshot: z.boolean().optional() }))
      .query(async ({ input, signal }) => {
        const { screenshot, ...findings } = await pages.inspect(input.id, input, signal);
        return { ...findings, screenshot: screenshot?.toString('base64') };
      }),
  });
