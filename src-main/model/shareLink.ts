import { z } from 'zod';

export const shareLinkSchema = z.object({
  sessionId: z.string(),
  /** 192 random bits, so no address is ever issued twice. */
  secret: z.string(),
  /** Where it listens; `null` where it goes through the user's tunnel. */
  listen: z.object({ address: z.string(), port: z.number() }).nullable(),
  /** The port that Preview showed, for a project with no frontend service. */
  previewPort: z.number().nullable(),
  lastOpenedAt: z.number().nullable(),
});
export type ShareLink = z.infer<typeof shareLinkSchema>;
