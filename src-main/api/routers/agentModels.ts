import { z } from 'zod';
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from '../../agent/limits.ts';
import { findServers, listModels, USUAL_SERVERS } from '../../agent/model/servers.ts';
import { agentSettingsSchema, keySchema, noModel, serverUrl } from '../../agent/settings.ts';
import { portSchema } from '../../sessions/settings.ts';
import { procedure, router } from '../trpc.ts';

/** What talks to a server is a mutation, so that it happens only on request. */
export const modelsRouter = router({
  settings: procedure.query(({ ctx: { bench } }) => {
    const settings = bench.models.settings();
    const { keys } = bench.models;
    return {
      ...settings,
      hasKey: settings.url !== '' && keys.origins().includes(new URL(settings.url).origin),
      keysInVault: keys.inVault,
      attachments: { maxBytes: MAX_ATTACHMENT_BYTES, max: MAX_ATTACHMENTS },
      choices: bench.models
        .agents()
        .map(({ id, name, install, needsModel = false }) => ({ id, name, install, needsModel })),
    };
  }),

  save: procedure.input(agentSettingsSchema.partial()).mutation(({ ctx: { bench }, input }) => {
    bench.models.save(input);
    bench.changes.announce('agent.models');
  }),

  setKey: procedure
    .input(z.object({ url: serverUrl, key: keySchema }))
    .mutation(async ({ ctx: { bench }, input }) => {
      await bench.models.keys.set(input.url, input.key);
      bench.changes.announce('agent.models');
    }),

  find: procedure
    .input(z.object({ ports: z.array(portSchema).max(16).optional() }))
    .mutation(({ input }) => findServers(input.ports ?? USUAL_SERVERS.map(({ port }) => port))),

  list: procedure
    .input(z.object({ url: serverUrl }))
    .mutation(({ ctx, input, signal }) => listModels(ctx.bench.models.server(input.url), signal)),

  test: procedure.mutation(async ({ ctx, signal }) => {
    const model = ctx.bench.models.model();
    if (!model) throw noModel();
    const { tryModel } = await import('../../agent/model/trial.ts');
    return tryModel(model, signal ?? new AbortController().signal);
  }),
});
