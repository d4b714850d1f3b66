import type { Change } from '../common/changes.ts';
import { steadyNow } from '../common/clock.ts';
import { logged } from '../common/log.ts';
import type { Foundation } from '../foundation.ts';
import { isUp } from '../sandbox/state.ts';
import { nextStep } from './rules.ts';

/** Puts sandboxes to sleep when the rules say so. It has one timer for each that is up, and never polls. */
export class Keeper {
  readonly #timers = new Map<string, { at: number; timer: NodeJS.Timeout }>();
  readonly #stop = new DisposableStack();

  constructor(
    private readonly around: Pick<Foundation, 'sessions' | 'sandboxes' | 'changes' | 'appSettings'>,
  ) {
    const { sessions, sandboxes, changes } = around;
    const inTurn = new Set<string>();
    const onHolds = (id: string) => {
      const turnRuns = sessions.has(id) && sandboxes.of(id).holds.ledger.turns > 0;
      if (turnRuns !== inTurn.has(id)) changes.announce('awake', id);
      inTurn[turnRuns ? 'add' : 'delete'](id);
      this.#review(id);
    };
    const onChange = ({ topic, sessionId }: Change) => {
      if (topic === 'sessions' && sessionId) this.#review(sessionId);
      if (topic !== 'settings') return;
      // New times move the end of every hold, and with it the viewers' countdowns.
      for (const { id, state } of sessions.all()) if (isUp(state)) sandboxes.of(id).holds.emit('changed');
    };
    sandboxes.on('holds', onHolds);
    changes.on('change', onChange);
    this.#stop.defer(() => {
      sandboxes.off('holds', onHolds);
      changes.off('change', onChange);
      for (const { timer } of this.#timers.values()) clearTimeout(timer);
    });
  }

  #next(id: string) {
    const { sessions, sandboxes, appSettings } = this.around;
    if (!sessions.has(id) || this.#stop.disposed) return null;
    const { state, stateSince, pinned } = sessions.get(id);
    if (state.kind !== 'ready' && state.kind !== 'paused') return null;
    return nextStep(
      { state: state.kind, stateSince, pinned, ledger: sandboxes.of(id).holds.ledger },
      appSettings.current,
    );
  }

  #review(id: string): void {
    const step = this.#next(id);
    const set = this.#timers.get(id);
    // A timer that comes too early only leads to another review, so each call into a sandbox need not set one.
    if (!step || (set && set.at <= step.at)) return;
    clearTimeout(set?.timer);
    this.#timers.set(id, {
      at: step.at,
      timer: setTimeout(() => this.#act(id), Math.max(0, step.at - steadyNow())),
    });
  }

  #act(id: string): void {
    this.#timers.delete(id);
    const due = () => {
      const step = this.#next(id);
      return step && step.at <= steadyNow() ? step.to : null;
    };
    if (!due()) return this.#review(id);
    this.around.sandboxes
      .of(id)
      .rest(due)
      .then(() => this.#review(id), logged(`Putting ${id} to sleep`));
  }

  [Symbol.dispose](): void {
    this.#stop.dispose();
  }
}
