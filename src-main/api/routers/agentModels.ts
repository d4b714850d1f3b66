import { z } from 'zod';
import { findServers, listModels } from '../../agent/model/servers.ts';
import type { Models } from '../../agent/models.ts';
import { testModel } from '../../agent/modelTest.ts';
import { agentSettingsSchema, keySchema, serverUrl } from '../../model/agentSettings.ts';
import { portSchema } from '../../model/settings.ts';
import { procedure, router } from '../trpc.ts';

interface Needs {
  models: Models;
}

/** What talks to a server is a mutation, so that it happens only on request. */
export const modelsRouter = ({ models }: Needs) =>
  router({
    settings: procedure.query(() => models.describe()),
    save: procedure.input(agentSettingsSchema.partial()).mutation(({ input }) => models.save(input)),
    setKey: procedure
      .input(z.object({ url: serverUrl, key: keySchema }))
      .mutation(({ input }) => models.setKey(input.url, input.key)),
    find: procedure
      .input(z.object({ ports: z.array(portSchema).max(16).optional() }))
      .mutation(({ input }) => findServers(input.ports)),

    list: procedure
      .input(z.object({ url: serverUrl }))
      .mutation(({ input, signal }) => listModels(models.server(input.url), signal)),

    test: procedure.mutation(({ signal }) => testModel(models, signal)),
  });
