import { defaultLimit } from '../../sandbox/limit.ts';
import { appSettingsSchema, DEFAULT_SETTINGS } from '../../settings/appSettings.ts';
import { procedure, router } from '../trpc.ts';

export const settingsRouter = router({
  get: procedure.query(async ({ ctx: { bench } }) => {
    const podman = await bench.sandboxes.podman().catch(() => null);
    const automaticLimit = podman && defaultLimit(podman.facts.memoryBytes);
    return { values: bench.appSettings.current, defaults: DEFAULT_SETTINGS, automaticLimit };
  }),
  update: procedure
    .input(appSettingsSchema.partial())
    .mutation(({ ctx, input }) => ctx.bench.appSettings.update(input)),
});
