import { z } from 'zod';
import { originSchema } from './origin.ts';

export const cloneSchema = z.object({
  kind: z.literal('clone'),
  path: z.string(),
  branch: z.string(),
  /** `null` where the project's HEAD was detached. */
  baseBranch: z.string().nullable(),
  /** `null` until the clone is made. */
  origin: originSchema.nullable(),
  /** The fork of a folder that is no repository: it has no origin, and its branch is only a name. */
  copy: z.boolean().optional(),
  /** The user chose to give the session the plain text of files that their git encrypts. */
  decrypt: z.boolean().optional(),
  /** The hashes of the ignored files that were there when the sandbox was first ready. */
  generated: z.record(z.string(), z.string()).optional(),
});
export type Clone = z.infer<typeof cloneSchema>;

export const workspaceSchema = z.discriminatedUnion('kind', [
  cloneSchema,
  z.object({ kind: z.literal('in-place'), path: z.string() }),
]);
export type Workspace = z.infer<typeof workspaceSchema>;
