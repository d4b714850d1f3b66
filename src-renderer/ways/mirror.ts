import type { Act } from '../../src-preload/page/acts.ts';

/** `moves` is navigation and scrolling, which change no data. */
export type Mirroring = 'all' | 'moves' | 'off';

/** A pane that took a click is given this long to navigate by itself, so that a form's request is not cut off. */
export const OWN_NAVIGATION_MS = 3000;

export interface MirroredPane {
  route(): string | undefined;
  go(route: string): void;
  replay(act: Act): void;
  /** The keyboard is in it. A page can bring that about by itself. */
  hasFocus(): boolean;
}

interface PaneState {
  pane: MirroredPane;
  /** When it was handed an act that it may still answer by navigating. */
  handedAt: number;
  /** It has navigated by itself since. */
  moved: boolean;
  /** Where it goes if it does not navigate by itself. */
  due?: { route: string; timer: ReturnType<typeof setTimeout> };
}

/**
 * Passes what the user does in one pane to the others of the same comparison. Pages can say anything,
 * so one is believed only while the workbench has itself seen the pointer or the keyboard go there.
 */
export class Mirror {
  mirroring: Mirroring = 'all';
  readonly #panes = new Map<string, PaneState>();
  #pointed: string | null = null;
  /** The user put the keyboard there, by a click or with Tab. */
  #entered: string | null = null;
  /** Where the user last did something. Only its navigation is followed. */
  #leader: string | null = null;

  constructor(private readonly onRoute: (route: string) => void) {}

  /** Gives the function by which the pane leaves. */
  join(key: string, pane: MirroredPane): () => void {
    const state: PaneState = { pane, handedAt: -Infinity, moved: false };
    this.#panes.set(key, state);
    return () => {
      this.#cancel(state);
      this.#panes.delete(key);
    };
  }

  pointerIn(key: string): void {
    this.#pointed = key;
  }

  pointerOut(key: string): void {
    if (this.#pointed !== key) return;
    this.#pointed = null;
    if (this.#panes.get(key)?.pane.hasFocus()) this.#entered = key;
  }

  tabbedInto(key: string): void {
    this.#entered = key;
  }

  /** The keyboard is back in the workbench. */
  left(): void {
    this.#entered = null;
  }

  acted(key: string, act: Act): void {
    const focused = this.#panes.get(key)?.pane.hasFocus() ?? false;
    if (this.#pointed === key && focused) this.#entered = key;
    const believed = (this.#entered === key && focused) || (this.#pointed === key && act.kind === 'scroll');
    if (!believed) return;
    if (focused) this.#leader = key;
    if (this.mirroring === 'off' || (this.mirroring === 'moves' && act.kind !== 'scroll')) return;
    for (const state of this.#others(key)) {
      if (act.kind !== 'scroll') Object.assign(state, { handedAt: Date.now(), moved: false });
      state.pane.replay(act);
    }
  }

  /** A pane has no such element, so it will not navigate by itself. */
  missed(key: string): void {
    const state = this.#panes.get(key);
    if (!state) return;
    state.handedAt = -Infinity;
    if (state.due) this.#steer(state, state.due.route);
  }

  /** A pane's route has changed. One that answered a click with its own route, such as a new record's, stays there. */
  arrived(key: string, route: string): void {
    const own = this.#panes.get(key);
    if (!own) return;
    own.moved = true;
    this.#cancel(own);
    if (key !== this.#leader) return;
    this.onRoute(route);
    if (this.mirroring === 'off') return;
    for (const state of this.#others(key)) {
      const wait = state.handedAt + OWN_NAVIGATION_MS - Date.now();
      this.#cancel(state);
      if (wait <= 0) this.#steer(state, route);
      else if (!state.moved) state.due = { route, timer: setTimeout(() => this.#steer(state, route), wait) };
    }
  }

  /** From the address bar. */
  go(route: string): void {
    this.#leader = null;
    this.onRoute(route);
    for (const state of this.#panes.values()) this.#steer(state, route);
  }

  #others(key: string): PaneState[] {
    return [...this.#panes].flatMap(([each, state]) => (each === key ? [] : state));
  }

  #cancel(state: PaneState): void {
    clearTimeout(state.due?.timer);
    state.due = undefined;
  }

  #steer(state: PaneState, route: string): void {
    this.#cancel(state);
    if (state.pane.route() !== route) state.pane.go(route);
  }
}
