import { appSettingsSchema, DEFAULT_SETTINGS } from '../../model/appSettings.ts';
import type { Backend } from '../../sandbox/backend.ts';
import { automaticLimit } from '../../sandbox/limit.ts';
import type { AppSettings } from '../../store/appSettings.ts';
import { procedure, router } from '../trpc.ts';

interface Needs {
  appSettings: AppSettings;
  backend: Backend;
}

export const settingsRouter = ({ appSettings, backend }: Needs) =>
  router({
    get: procedure.query(async () => ({
      automaticLimit: await automaticLimit(backend),
      values: appSettings.current,
      defaults: DEFAULT_SETTINGS,
    })),
    update: procedure.input(appSettingsSchema.partial()).mutation(({ input }) => appSettings.update(input)),
  });
