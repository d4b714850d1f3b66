import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import { problemSchema } from './problem.ts';

export const sandboxStateSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('unprepared') }),
  z.object({ kind: z.literal('awaiting-approval') }),
  z.object({ kind: z.literal('preparing'), step: z.string() }),
  z.object({ kind: z.literal('ready') }),
  /** `byUser` sandboxes stay down until the user asks for them; a job does not wake them. */
  z.object({ kind: z.literal('paused'), byUser: z.boolean() }),
  /** `discarded`: Restart sandbox removed its machine, and opening Preview makes the new one. */
  z.object({ kind: z.literal('stopped'), byUser: z.boolean(), discarded: z.boolean().optional() }),
  z.object({ kind: z.literal('failed'), problem: problemSchema }),
]);
export type SandboxState = z.infer<typeof sandboxStateSchema>;

export type StateKind = SandboxState['kind'];

const NEXT: Record<StateKind, StateKind[]> = {
  'awaiting-approval': ['unprepared'],
  unprepared: ['preparing', 'failed'],
  preparing: ['preparing', 'ready', 'stopped', 'failed'],
  ready: ['preparing', 'paused', 'stopped', 'failed'],
  paused: ['preparing', 'ready', 'paused', 'stopped', 'failed'],
  stopped: ['preparing', 'stopped', 'failed'],
  failed: ['preparing', 'stopped', 'failed'],
};

export const canBecome = (from: StateKind, to: StateKind): boolean => NEXT[from].includes(to);

/** Its container has, or is about to have, processes and so memory. */
export const isUp = ({ kind }: SandboxState): boolean =>
  kind === 'preparing' || kind === 'ready' || kind === 'paused';

/** What a stored state means in a new process, whose start stops every container. */
export function afterRestart(state: SandboxState, prepared: boolean): SandboxState {
  if (!isUp(state)) return state;
  if (prepared) return { kind: 'stopped', byUser: state.kind === 'paused' && state.byUser };
  return {
    kind: 'failed',
    problem: { code: 'cancelled', message: 'Berth closed before the sandbox was prepared.' },
  };
}

const NOT_READY: Record<StateKind, [message: string, fix: string]> = {
  unprepared: ['has not been started', 'Start the session.'],
  'awaiting-approval': [
    "waits for you to approve the project's settings",
    'Approve them, or run `berth approve`.',
  ],
  preparing: ['is still being prepared', 'Wait until it is ready.'],
  ready: ['lost its connection', 'Try again.'],
  paused: ['is paused', 'Start it, or run `berth resume`.'],
  stopped: ['is stopped', 'Start it, or run `berth resume`.'],
  failed: ['has failed', 'Mend the cause, then start or rebuild it.'],
};

/** The typed conflict that a tool gets from a sandbox that is not ready. */
export function notReady(state: SandboxState): BerthError {
  const [what, fix] = NOT_READY[state.kind];
  const detail = state.kind === 'failed' ? state.problem.message : undefined;
  return new BerthError('conflict', `The sandbox ${what}.`, { fix, detail });
}
