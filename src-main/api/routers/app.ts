import { z } from 'zod';
import { gatherDiagnostics } from '../../diagnostics/gather.ts';
import type { Backend } from '../../sandbox/backend.ts';
import type { Check } from '../../sandbox/maintenance.ts';
import type { AppSettings } from '../../store/appSettings.ts';
import type { Home } from '../../store/home.ts';
import type { PreferenceStore } from '../../store/preferences.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { procedure, router } from '../trpc.ts';

const MAX_PREFERENCE_CHARS = 1024 * 1024;

interface Needs {
  home: Home;
  sessions: SessionStore;
  backend: Backend;
  appSettings: AppSettings;
  preferences: PreferenceStore;
}

export const appRouter = ({ home, sessions, backend, appSettings, preferences }: Needs) =>
  router({
    /** Whether the backend answers. Quick once it has. */
    engine: procedure.query(() => backend.connect().then(({ version, rootless }) => ({ version, rootless }))),
    doctor: procedure.query((): Promise<Check[]> => Array.fromAsync(backend.maintenance.diagnose())),
    diagnostics: procedure.mutation(() => gatherDiagnostics({ home, sessions, backend, appSettings })),

    /** What windows remember: layout, open tabs and the like. */
    preferences: procedure.query(() => preferences.below('ui/')),

    remember: procedure
      .input(
        z.object({
          key: z.string().max(4096),
          value: z
            .unknown()
            .refine((value) => (JSON.stringify(value)?.length ?? 0) <= MAX_PREFERENCE_CHARS)
            .optional(),
        }),
      )
      .mutation(({ input }) => preferences.set(`ui/${input.key}`, input.value)),
  });
