import { steadyNow } from '../common/clock.ts';
import { logged } from '../common/log.ts';
import type { Events } from '../model/events.ts';
import { isUp } from '../model/sandboxState.ts';
import { nextStep } from '../sandbox/holdRules.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { AppSettings } from '../store/appSettings.ts';
import type { SessionStore } from '../store/sessions.ts';

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  appSettings: AppSettings;
}

/** Puts sandboxes to sleep when the rules say so. It has one timer for each that is up, and never polls. */
export class SleepTimers {
  readonly #timers = new Map<string, { at: number; timer: NodeJS.Timeout }>();
  readonly #stop = new DisposableStack();

  constructor(private readonly needs: Needs) {
    const { sessions, sandboxes, events } = needs;
    const inTurn = new Set<string>();
    const onHolds = (id: string) => {
      const turnRuns = sessions.has(id) && sandboxes.of(id).holds.state.turns > 0;
      if (turnRuns !== inTurn.has(id)) events.emit('turnHoldChanged', id);
      inTurn[turnRuns ? 'add' : 'delete'](id);
      this.#review(id);
    };
    const onSettings = () => {
      // New times move the end of every hold, and with it the viewers' countdowns.
      for (const { id, state } of sessions.all()) if (isUp(state)) sandboxes.of(id).holds.emit('changed');
    };
    this.#stop.use(events.subscribe('holdsChanged', onHolds));
    this.#stop.use(events.subscribe('sessionChanged', (id) => this.#review(id)));
    this.#stop.use(events.subscribe('appSettingsChanged', onSettings));
    this.#stop.defer(() => {
      for (const { timer } of this.#timers.values()) clearTimeout(timer);
    });
  }

  #next(id: string) {
    const { sessions, sandboxes, appSettings } = this.needs;
    if (!sessions.has(id) || this.#stop.disposed) return null;
    const { state, stateSince, pinned } = sessions.get(id);
    if (state.kind !== 'ready' && state.kind !== 'paused') return null;
    return nextStep(
      { state: state.kind, stateSince, pinned, holds: sandboxes.of(id).holds.state },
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
    this.needs.sandboxes
      .of(id)
      .sleep(due)
      .then(() => this.#review(id), logged(`Putting ${id} to sleep`));
  }

  [Symbol.dispose](): void {
    this.#stop.dispose();
  }
}
