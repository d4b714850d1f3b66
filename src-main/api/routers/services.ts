import { z } from 'zod';
import type { Logs } from '../../services/logs.ts';
import type { Services } from '../../services/services.ts';
import { router, sessionProcedure } from '../trpc.ts';

/** In one answer. `/api/logs` streams any number. */
const MAX_LINES = 20_000;

const name = z.string().min(1).max(60);
const lines = z.int().min(1).max(MAX_LINES);
const serviceProcedure = sessionProcedure.input(z.object({ name }));

interface Needs {
  services: Services;
  logs: Logs;
}

export const servicesRouter = ({ services, logs }: Needs) =>
  router({
    list: sessionProcedure.query(({ input }) => services.list(input.id)),
    /** Also starts one that is not running. */
    restart: serviceProcedure.mutation(({ input }) => services.wakeAndRestart(input.id, input.name)),
    stop: serviceProcedure.mutation(({ input }) => services.wakeAndStop(input.id, input.name)),
    /** Whatever has logged something. */
    sources: sessionProcedure.query(({ input }) => logs.sources(input.id)),
    /** The last lines of a service's output or, with no service, of setup's.  */
    tail: sessionProcedure
      .input(z.object({ service: name.optional(), lines }))
      .query(({ input }) => logs.tail(input.id, input.service ?? 'setup', input.lines)),
    entries: sessionProcedure
      .input(
        z.object({
          source: name.optional(),
          after: z.number().optional(),
          before: z.number().optional(),
          lines,
        }),
      )
      .query(({ input }) => logs.entries(input.id, input)),
  });
