/**
 * When a sandbox sleeps. Pure: plain data in, plain data out, with the time passed in.
 * Times are in milliseconds on any one clock.
 */
import type { StateKind } from '../sandbox/state.ts';
import type { AppSettingValues } from '../settings/appSettings.ts';

export type Times = Pick<AppSettingValues, Extract<keyof AppSettingValues, `${string}Seconds`>>;

/** Ways in which a hold goes on for a while after its cause has ended. Each names its setting. */
type Lingering = 'turnedAwaySeconds' | 'closedSeconds' | 'afterTurnSeconds' | 'afterActivitySeconds';

export interface Ledger {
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

export const EMPTY_LEDGER: Ledger = { viewers: {}, turns: 0, jobs: 0, lastJobEnd: -Infinity, since: {} };

/** Jobs come in bursts. Waiting this long after the last one spares a freeze between each two. */
export const SETTLE_MS = 1000;

export function record(ledger: Ledger, event: HoldEvent, now: number, times: Times): Ledger {
  const lingers = (how: Lingering) => ({ ...ledger.since, [how]: now });
  switch (event.type) {
    case 'viewing':
      return { ...ledger, viewers: { ...ledger.viewers, [event.viewer]: now } };
    case 'turned-away':
    case 'closed': {
      const { [event.viewer]: _, ...viewers } = ledger.viewers;
      // A viewer whose countdown has run out holds nothing that could linger.
      if (attention(ledger, event.viewer, times).endsAt <= now) return { ...ledger, viewers };
      return {
        ...ledger,
        viewers,
        since: lingers(event.type === 'closed' ? 'closedSeconds' : 'turnedAwaySeconds'),
      };
    }
    case 'began':
      return event.what === 'turn'
        ? { ...ledger, turns: ledger.turns + 1 }
        : { ...ledger, jobs: ledger.jobs + 1 };
    case 'ended':
      return event.what === 'turn'
        ? { ...ledger, turns: ledger.turns - 1, since: lingers('afterTurnSeconds') }
        : { ...ledger, jobs: ledger.jobs - 1, lastJobEnd: now };
    case 'activity':
      return { ...ledger, since: lingers('afterActivitySeconds') };
    case 'started':
      return { ...ledger, since: lingers('turnedAwaySeconds') };
  }
}

/** When a viewer is asked "Still there?", and when its hold ends unless it gives input. Watching a turn counts as input. */
export function attention(ledger: Ledger, viewer: string, times: Times): { asksAt: number; endsAt: number } {
  const lastInput = ledger.viewers[viewer];
  if (lastInput === undefined) return { asksAt: -Infinity, endsAt: -Infinity };
  if (ledger.turns > 0) return { asksAt: Infinity, endsAt: Infinity };
  const asksAt =
    Math.max(lastInput, ledger.since.afterTurnSeconds ?? -Infinity) + times.askAfterSeconds * 1000;
  return { asksAt, endsAt: asksAt + times.countdownSeconds * 1000 };
}

/** When each kind of hold ends, if nothing more happens. */
export function holdEnds(ledger: Ledger, pinned: boolean, times: Times) {
  const lingers = (how: Lingering) => (ledger.since[how] ?? -Infinity) + times[how] * 1000;
  const viewers = Object.keys(ledger.viewers).map((viewer) => attention(ledger, viewer, times).endsAt);
  return {
    pin: pinned ? Infinity : -Infinity,
    turn: ledger.turns > 0 ? Infinity : lingers('afterTurnSeconds'),
    viewer: Math.max(lingers('turnedAwaySeconds'), lingers('closedSeconds'), ...viewers),
    activity: lingers('afterActivitySeconds'),
    job: ledger.jobs > 0 ? Infinity : ledger.lastJobEnd + SETTLE_MS,
  };
}

export const heldUntil = (ledger: Ledger, pinned: boolean, times: Times): number =>
  Math.max(...Object.values(holdEnds(ledger, pinned, times)));

export interface Situation {
  state: StateKind;
  stateSince: number;
  pinned: boolean;
  ledger: Ledger;
}

/** What happens to a sandbox next if nothing else does, and when. Holds keep it awake, but none wakes it. */
export function nextStep(
  { state, stateSince, pinned, ledger }: Situation,
  times: Times,
): { to: 'paused' | 'stopped'; at: number } | null {
  if (state === 'paused') return { to: 'stopped', at: stateSince + times.stopAfterSeconds * 1000 };
  const at = Math.max(heldUntil(ledger, pinned, times), stateSince + SETTLE_MS);
  return state === 'ready' && at < Infinity ? { to: 'paused', at } : null;
}
