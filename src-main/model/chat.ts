import { z } from 'zod';
import { artifactSchema } from './artifact.ts';
import { choiceSchema, messageSchema } from './message.ts';
import { problemSchema } from './problem.ts';
import { NETWORK_MODES } from './settings.ts';

/** One thing that the built-in agent remembers. A call is kept with its result, so that no cut can part them. */
const memorySchema = z.discriminatedUnion('role', [
  /** `context` is what the user pointed at, which goes with this turn only. */
  z.object({ role: z.literal('user'), text: z.string(), context: z.string().optional() }),
  /** A word from Berth, such as that a turn was undone. */
  z.object({ role: z.literal('note'), text: z.string() }),
  z.object({
    role: z.literal('assistant'),
    text: z.string(),
    call: z
      .object({ name: z.string(), input: z.record(z.string(), z.unknown()), result: z.string() })
      .optional(),
  }),
  /** A line for each thing that was dropped. */
  z.object({ role: z.literal('digest'), text: z.string() }),
]);
export type Memory = z.infer<typeof memorySchema>;

/** The paths that a restore did not bring back. */
export const leftAloneSchema = z.object({
  /** They are no longer as the first tree has them, or belong to a database that is not. */
  changed: z.array(z.string()),
  /** Their contents were never recorded. */
  unkept: z.array(z.string()),
  /** A program has them open, and would go on writing to a deleted file. */
  inUse: z.array(z.string()).optional(),
});
export type LeftAlone = z.infer<typeof leftAloneSchema>;

export const fileChangeSchema = z.object({
  path: z.string(),
  before: z.string().nullable(),
  after: z.string(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

export const toolItemSchema = z.object({
  kind: z.literal('tool'),
  /** ACP's kind of tool, such as `execute`. */
  action: z.string(),
  title: z.string(),
  status: z.enum(['pending', 'asking', 'running', 'done', 'failed', 'denied', 'stopped']),
  output: z.string(),
  diffs: z.array(fileChangeSchema),
  /** What is being asked for, where the title may not say all of it. */
  input: z.string().optional(),
});
export type ToolItem = z.infer<typeof toolItemSchema>;

export const undoneSchema = leftAloneSchema.extend({
  /** The services that had replaced files open. */
  restarted: z.array(z.string()).optional(),
});
export type Undone = z.infer<typeof undoneSchema>;

export const endItemSchema = z.object({
  kind: z.literal('end'),
  outcome: z.enum(['done', 'stopped', 'failed']),
  problem: problemSchema.optional(),
  /** The agent got the message, so a retry carries on from there. */
  delivered: z.boolean(),
  ms: z.number(),
  /** Snapshots of the workspace. */
  before: z.string().nullable(),
  after: z.string().nullable(),
  /** `after` was taken only when the sandbox next started. */
  late: z.boolean().optional(),
  files: z.number(),
  /** What the user saved, moved or deleted during the turn: by path, a snapshot of what was last there. */
  saved: z.record(z.string(), z.string()).optional(),
  undone: undoneSchema.optional(),
  /** Set when it is undone: the checkpoint before it, if installed packages are no longer as they were there. */
  rewindTo: z.string().optional(),
});
export type EndItem = z.infer<typeof endItemSchema>;

const item = <Name extends string, Shape extends z.ZodRawShape>(kind: Name, shape: Shape) =>
  z.object({ kind: z.literal(kind), ...shape });

export const itemSchema = z.discriminatedUnion('kind', [
  /** `checkpoint` is the one that was taken before its turn. */
  item('user', { ...messageSchema.shape, checkpoint: z.string().optional() }),
  item('text', { text: z.string() }),
  item('thought', { text: z.string() }),
  toolItemSchema,
  item('plan', {
    entries: z.array(z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })),
  }),
  item('notice', { text: z.string(), detail: z.string().optional() }),
  item('preview', { port: z.number() }),
  /** With `undoes` it marks a rewind, and names what the session was before. */
  item('checkpoint', { checkpoint: z.string(), text: z.string(), undoes: z.boolean().optional() }),
  item('artifact', artifactSchema.shape),
  endItemSchema,
  /** What the built-in agent remembers. These two are never shown; a recap replaces all before it. */
  item('memory', { memory: memorySchema }),
  item('recap', { memories: z.array(memorySchema) }),
]);
export type Item = z.infer<typeof itemSchema>;

export type Kind = Item['kind'];
export type Row = Item & { seq: number };
export type RowOf<K extends Kind> = Extract<Row, { kind: K }>;
export type ShownRow = RowOf<Exclude<Kind, 'memory' | 'recap'>>;

/** What a chat has beside its rows. */
export const chatStateSchema = z.object({
  /** A `held` message waits for the user, because the turn before it was stopped or failed. */
  queue: z.array(messageSchema.extend({ held: z.boolean().optional() })),
  running: z
    .object({ startedAt: z.number(), before: z.string().nullable(), delivered: z.boolean() })
    .nullable(),
  /** For the end row of the turn that runs. */
  saved: z.record(z.string(), z.string()).optional(),
  /** "Allow for this session", which holds in the network mode that it was given in. */
  allowed: z.object({ network: z.enum(NETWORK_MODES), actions: z.array(z.string()) }).nullable(),
  choice: choiceSchema,
});
export type ChatState = z.infer<typeof chatStateSchema>;

/** Per session. Older turns can no longer be reviewed or undone. */
export const KEPT_TURNS = 50;

/** The snapshots that a turn's record needs. */
export const treesOfTurn = ({ before, after, saved = {} }: RowOf<'end'>): string[] =>
  [before ?? [], after ?? [], Object.values(saved)].flat();
