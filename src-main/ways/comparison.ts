import { z } from 'zod';
import { sendSchema, turnOptionsSchema } from '../agent/items.ts';
import type { Problem } from '../common/errors.ts';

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
export type Kind = z.infer<typeof kindSchema>;

export interface DiffSize {
  files: number;
  added: number;
  removed: number;
}

export interface CheckResult {
  passed: boolean;
  /** How it ended, as a sentence. */
  ending: string;
  output: string;
}

/** A hidden fork that runs beside others. */
export interface Way {
  /** Its session. */
  id: string;
  name: string;
  /** Who answers, in words. */
  answerer: string;
  instruction: string;
  phase: 'queued' | 'starting' | 'working' | 'checking' | 'done' | 'stopped' | 'failed';
  problem: Problem | null;
  /** What it is yet to be sent. */
  message: z.infer<typeof sendSchema> | null;
  /** The time of all its turns that have ended. */
  ms: number;
  /** Its workspace after its last turn. */
  tree: string | null;
  size: DiffSize | null;
  check: CheckResult | null;
}

/** A session has at most one of each kind. Before and after has one way, which is sent nothing. */
export interface Comparison {
  sessionId: string;
  kind: Kind;
  text: string;
  /** The checkpoint that its ways are forks of. */
  base: { id: string; label: string; createdAt: number; tree: string };
  ways: Way[];
}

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
export function afterRestart(way: Way): Way {
  if (isOver(way)) return way;
  if (way.phase === 'checking') return { ...way, phase: 'done' };
  const problem: Problem = { code: 'cancelled', message: 'Berth closed before this way had finished.' };
  return { ...way, phase: 'failed', problem };
}
