import { z } from 'zod';
import type { Problem } from '../common/errors.ts';
import { sendSchema, turnOptionsSchema } from './message.ts';
import { problemSchema } from './problem.ts';

export const MIN_WAYS = 2;
/** More apps than this are too narrow to judge side by side. */
export const MAX_WAYS = 4;
const COUNT_RULE = `A message can go ${MIN_WAYS} to ${MAX_WAYS} ways.`;

export const waysSchema = sendSchema.omit({ options: true }).extend({
  ways: z
    .array(turnOptionsSchema.pick({ agent: true, model: true, instruction: true }))
    .min(MIN_WAYS, COUNT_RULE)
    .max(MAX_WAYS, COUNT_RULE),
});

export const kindSchema = z.enum(['ways', 'before']);
export type ComparisonKind = z.infer<typeof kindSchema>;

export const diffSizeSchema = z.object({
  files: z.number(),
  added: z.number(),
  removed: z.number(),
});
export type DiffSize = z.infer<typeof diffSizeSchema>;

export const checkResultSchema = z.object({
  passed: z.boolean(),
  /** How it ended, as a sentence. */
  ending: z.string(),
  output: z.string(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

/** A hidden fork that runs beside others. */
export const waySchema = z.object({
  /** Its session. */
  id: z.string(),
  name: z.string(),
  /** Who answers, in words. */
  answerer: z.string(),
  instruction: z.string(),
  phase: z.enum(['queued', 'starting', 'working', 'checking', 'done', 'stopped', 'failed']),
  problem: problemSchema.nullable(),
  /** What it is yet to be sent. */
  message: sendSchema.nullable(),
  /** The time of all its turns that have ended. */
  ms: z.number(),
  /** Its workspace after its last turn. */
  tree: z.string().nullable(),
  size: diffSizeSchema.nullable(),
  check: checkResultSchema.nullable(),
});
export type Way = z.infer<typeof waySchema>;

/** A session has at most one of each kind. Before and after has one way, which is sent nothing. */
export const comparisonSchema = z.object({
  sessionId: z.string(),
  kind: kindSchema,
  text: z.string(),
  /** The checkpoint that its ways are forks of. */
  base: z.object({ id: z.string(), label: z.string(), createdAt: z.number(), tree: z.string() }),
  ways: z.array(waySchema),
});
export type Comparison = z.infer<typeof comparisonSchema>;

export const isOver = ({ phase }: Way): boolean =>
  phase === 'done' || phase === 'stopped' || phase === 'failed';

export const newWay = (id: string, name: string, more: Partial<Way> = {}): Way => ({
  id,
  name,
  answerer: '',
  instruction: '',
  phase: 'queued',
  problem: null,
  message: null,
  ms: 0,
  tree: null,
  size: null,
  check: null,
  ...more,
});

/** What a stored way means in a new process, in which nothing runs yet. */
export function wayAfterRestart(way: Way): Way {
  if (isOver(way)) return way;
  if (way.phase === 'checking') return { ...way, phase: 'done' };
  const problem: Problem = { code: 'cancelled', message: 'Berth closed before this way had finished.' };
  return { ...way, phase: 'failed', problem };
}
