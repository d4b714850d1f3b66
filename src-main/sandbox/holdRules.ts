/**
 * When a sandbox sleeps. Pure: plain data in, plain data out, with the time passed in.
 * Times are in milliseconds on any one clock.
 */

import type { AppSettingValues } from '../model/appSettings.ts';
import type { StateKind } from '../model/sandboxState.ts';

export type Times = Pick<AppSettingValues, Extract<keyof AppSettingValues, `${string}Seconds`>>;

/** Ways in which a hold goes on for a while after its cause has ended. Each names its setting. */
type Lingering = 'turnedAwaySeconds' | 'closedSeconds' | 'afterTurnSeconds' | 'afterActivitySeconds';

export interface HoldState {
  /** When each viewer last gave input. */
  viewers: Record<string, number>;
  turns: number;
  jobs: number;
  lastJobEnd: number;
  /** When each lingering hold last began to run out. */
  since: Partial<Record<Lingering, number>>;
}

export type HoldEvent =
  /** A viewer shows the session, or gave input. */
  | { type: 'viewing'; viewer: string }
  | { type: 'turned-away' | 'closed'; viewer: string }
  | { type: 'began' | 'ended'; what: 'turn' | 'job' }
  /** A busy command in a terminal, or traffic on a TCP port. */
  | { type: 'activity' }
  /** The user asked for the sandbox, and may be about to look at it. */
  | { type: 'started' };

export const NO_HOLDS: HoldState = { viewers: {}, turns: 0, jobs: 0, lastJobEnd: -Infinity, since: {} };

/** Jobs come in bursts. Waiting this long after the last one spares a freeze between each two. */
export const SETTLE_MS = 1000;

export function record(holds: HoldState, event: HoldEvent, now: number, times: Times): HoldState {
  const lingers = (how: Lingering) => ({ ...holds.since, [how]: now });
  switch (event.type) {
    case 'viewing':
      return { ...holds, viewers: { ...holds.viewers, [event.viewer]: now } };
    case 'turned-away':
    case 'closed': {
      const { [event.viewer]: _, ...viewers } = holds.viewers;
      // A viewer whose countdown has run out holds nothing that could linger.
      if (attention(holds, event.viewer, times).endsAt <= now) return { ...holds, viewers };
      return {
        ...holds,
        viewers,
        since: lingers(event.type === 'closed' ? 'closedSeconds' : 'turnedAwaySeconds'),
      };
    }
    case 'began':
      return event.what === 'turn'
        ? { ...holds, turns: holds.turns + 1 }
        : { ...holds, jobs: holds.jobs + 1 };
    case 'ended':
      return event.what === 'turn'
        ? { ...holds, turns: holds.turns - 1, since: lingers('afterTurnSeconds') }
        : { ...holds, jobs: holds.jobs - 1, lastJobEnd: now };
    case 'activity':
      return { ...holds, since: lingers('afterActivitySeconds') };
    case 'started':
      return { ...holds, since: lingers('turnedAwaySeconds') };
  }
}

/** When a viewer is asked "Still there?", and when its hold ends unless it gives input. Watching a turn counts as input. */
export function attention(
  holds: HoldState,
  viewer: string,
  times: Times,
): { asksAt: number; endsAt: number } {
  const lastInput = holds.viewers[viewer];
  if (lastInput === undefined) return { asksAt: -Infinity, endsAt: -Infinity };
  if (holds.turns > 0) return { asksAt: Infinity, endsAt: Infinity };
  const asksAt =
    Math.max(lastInput, holds.since.afterTurnSeconds ?? -Infinity) + times.askAfterSeconds * 1000;
  return { asksAt, endsAt: asksAt + times.countdownSeconds * 1000 };
}

/** When each kind of hold ends, if nothing more happens. */
export function holdEnds(holds: HoldState, pinned: boolean, times: Times) {
  const lingers = (how: Lingering) => (holds.since[how] ?? -Infinity) + times[how] * 1000;
  const viewers = Object.keys(holds.viewers).map((viewer) => attention(holds, viewer, times).endsAt);
  return {
    pin: pinned ? Infinity : -Infinity,
    turn: holds.turns > 0 ? Infinity : lingers('afterTurnSeconds'),
    viewer: Math.max(lingers('turnedAwaySeconds'), lingers('closedSeconds'), ...viewers),
    activity: lingers('afterActivitySeconds'),
    job: holds.jobs > 0 ? Infinity : holds.lastJobEnd + SETTLE_MS,
  };
}

export const heldUntil = (holds: HoldState, pinned: boolean, times: Times): number =>
  Math.max(...Object.values(holdEnds(holds, pinned, times)));

export interface Situation {
  state: StateKind;
  stateSince: number;
  pinned: boolean;
  holds: HoldState;
}

/** What happens to a sandbox next if nothing else does, and when. Holds keep it awake, but none wakes it. */
export function nextStep(
  { state, stateSince, pinned, holds }: Situation,
  times: Times,
): { to: 'paused' | 'stopped'; at: number } | null {
  if (state === 'paused') return { to: 'stopped', at: stateSince + times.stopAfterSeconds * 1000 };
  const at = Math.max(heldUntil(holds, pinned, times), stateSince + SETTLE_MS);
  return state === 'ready' && at < Infinity ? { to: 'paused', at } : null;
}
