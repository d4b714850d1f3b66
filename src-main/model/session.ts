import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import { restoringSchema } from './checkpoint.ts';
import { environmentSchema } from './environment.ts';
import { sandboxStateSchema } from './sandboxState.ts';
import { storedSettings } from './settings.ts';
import { workspaceSchema } from './workspace.ts';

export const STATUSES = ['backlog', 'todo', 'active', 'completed', 'archived'] as const;
export type Status = (typeof STATUSES)[number];

export const sessionSchema = z.object({
  id: z.string(),
  /** One DNS label, for the preview's origin. It never changes. */
  slug: z.string(),
  name: z.string(),
  /** Berth made the name up, so a better one may replace it. */
  nameIsGenerated: z.boolean(),
  /** The project's real path. */
  project: z.string(),
  status: z.enum(STATUSES),
  description: z.string(),
  /** The user wants its sandbox kept awake. */
  pinned: z.boolean(),
  /** Time in the state `ready`, not counting the present stretch. */
  awakeMs: z.number(),
  /** When the sandbox took its present state. */
  stateSince: z.number(),
  createdAt: z.number(),
  workspace: workspaceSchema,
  /** The approved copy, which is all that Berth runs from. */
  settings: storedSettings,
  /** While awaiting approval: what the project's files proposed. */
  proposed: storedSettings.optional(),
  state: sandboxStateSchema,
  /** `null` until setup has first succeeded. */
  environment: environmentSchema.nullable(),
  /** The entries of `copy` that Berth proposed. Setup does not see them until the user agrees. */
  proposedCopies: z.object({ names: z.array(z.string()), forSetup: z.boolean() }).optional(),
  /** An offline session has the network until this time. */
  onlineUntil: z.number().optional(),
  restoring: restoringSchema.optional(),
  /** The session that this one works for. Lists of sessions leave it out. */
  helperOf: z.string().optional(),
  /** Deletion has begun; the next start finishes it. */
  deleting: z.boolean().optional(),
  /** It has been under Recently deleted since then. */
  deletedAt: z.number().optional(),
  /** By companion: the hash of its data once it had first started and was migrated; `null` until then. */
  firstData: z.record(z.string(), z.string().nullable()).optional(),
});
export type Session = z.infer<typeof sessionSchema>;

export const nameSchema = z.string().trim().max(120, 'A name has at most 120 characters.');

export const descriptionSchema = z.string().max(100_000, 'A description has at most 100,000 characters.');

/** Completed and archived sessions need their work kept, but no sandbox. */
export const isPutAway = ({ status }: Session): boolean => status === 'completed' || status === 'archived';

/** Only an active session has a sandbox. */
export function requireActive({ status }: Pick<Session, 'status'>): void {
  if (status === 'active') return;
  const where = status === 'backlog' || status === 'todo' ? `is in ${status}` : `is ${status}`;
  throw new BerthError('conflict', `This session ${where}, so it has no sandbox.`, {
    fix: 'Make it active first, on the Tasks page or with `berth status ID active`.',
  });
}
