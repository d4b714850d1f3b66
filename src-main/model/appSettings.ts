import { z } from 'zod';
import { portSchema } from './settings.ts';

/** A week. Timers cannot wait much longer. */
const MAX_SECONDS = 7 * 24 * 3600;
const TIME_RULE = 'A time is from 0 to 7 days.';
const seconds = z.number(TIME_RULE).min(0, TIME_RULE).max(MAX_SECONDS, TIME_RULE);
const LIMIT_RULE = 'The limit is a whole number from 1 to 100.';

const publicAddress = z
  .string()
  .trim()
  .refine((text) => {
    const url = URL.parse(text);
    return text === '' || (/^https?:$/.test(url?.protocol ?? '') && url?.href === `${url?.origin}/`);
  }, 'The public address is a scheme and a host with no path, such as https://demo.example.com.')
  .transform((text) => text && new URL(text).origin);

export const appSettingsSchema = z.object({
  turnedAwaySeconds: seconds,
  closedSeconds: seconds,
  afterTurnSeconds: seconds,
  afterActivitySeconds: seconds,
  askAfterSeconds: seconds,
  countdownSeconds: seconds,
  stopAfterSeconds: seconds,
  /** `null` follows the engine's memory. */
  sandboxLimit: z.int(LIMIT_RULE).min(1, LIMIT_RULE).max(100, LIMIT_RULE).nullable(),
  /** The origin of the user's own tunnel, or ''. */
  publicAddress,
  /** The loopback port that the tunnel leads to. */
  tunnelPort: portSchema,
});

export type AppSettingValues = z.output<typeof appSettingsSchema>;

export const DEFAULT_SETTINGS: AppSettingValues = {
  turnedAwaySeconds: 120,
  closedSeconds: 30,
  afterTurnSeconds: 120,
  afterActivitySeconds: 30,
  askAfterSeconds: 300,
  countdownSeconds: 60,
  stopAfterSeconds: 1800,
  sandboxLimit: null,
  publicAddress: '',
  tunnelPort: 7410,
};
