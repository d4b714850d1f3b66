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

interface Seat {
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
  readonly #seats = new Map<string, Seat>();
  #pointed: string | null = null;
  /** The user put the keyboard there, by a click or with Tab. */
  #entered: string | null = null;
  /** Where the user last did something. Only its navigation is followed. */
  #leader: string | null = null;

  constructor(private readonly onRoute: (route: string) => void) {}

  /** Gives the function by which the pane leaves. */
  join(key: string, pane: MirroredPane): () => void {
    const seat: Seat = { pane, handedAt: -Infinity, moved: false };
    this.#seats.set(key, seat);
    return () => {
      this.#cancel(seat);
      this.#seats.delete(key);
    };
  }

  pointerIn(key: string): void {
    this.#pointed = key;
  }

  pointerOut(key: string): void {
    if (this.#pointed !== key) return;
    this.#pointed = null;
    if (this.#seats.get(key)?.pane.hasFocus()) this.#entered = key;
  }

  tabbedInto(key: string): void {
    this.#entered = key;
  }

  /** The keyboard is back in the workbench. */
  left(): void {
    this.#entered = null;
  }

  acted(key: string, act: Act): void {
    const focused = this.#seats.get(key)?.pane.hasFocus() ?? false;
    if (this.#pointed === key && focused) this.#entered = key;
    const believed = (this.#entered === key && focused) || (this.#pointed === key && act.kind === 'scroll');
    if (!believed) return;
    if (focused) this.#leader = key;
    if (this.mirroring === 'off' || (this.mirroring === 'moves' && act.kind !== 'scroll')) return;
    for (const seat of this.#others(key)) {
      if (act.kind !== 'scroll') Object.assign(seat, { handedAt: Date.now(), moved: false });
      seat.pane.replay(act);
    }
  }

  /** A pane has no such element, so it will not navigate by itself. */
  missed(key: string): void {
    const seat = this.#seats.get(key);
    if (!seat) return;
    seat.handedAt = -Infinity;
    if (seat.due) this.#steer(seat, seat.due.route);
  }

  /** A pane's route has changed. One that answered a click with its own route, such as a new record's, stays there. */
  arrived(key: string, route: string): void {
    const own = this.#seats.get(key);
    if (!own) return;
    own.moved = true;
    this.#cancel(own);
    if (key !== this.#leader) return;
    this.onRoute(route);
    if (this.mirroring === 'off') return;
    for (const seat of this.#others(key)) {
      const wait = seat.handedAt + OWN_NAVIGATION_MS - Date.now();
      this.#cancel(seat);
      if (wait <= 0) this.#steer(seat, route);
      else if (!seat.moved) seat.due = { route, timer: setTimeout(() => this.#steer(seat, route), wait) };
    }
  }

  /** From the address bar. */
  go(route: string): void {
    this.#leader = null;
    this.onRoute(route);
    for (const seat of this.#seats.values()) this.#steer(seat, route);
  }

  #others(key: string): Seat[] {
    return [...this.#seats].flatMap(([each, seat]) => (each === key ? [] : seat));
  }

  #cancel(seat: Seat): void {
    clearTimeout(seat.due?.timer);
    seat.due = undefined;
  }

  #steer(seat: Seat, route: string): void {
    this.#cancel(seat);
    if (seat.pane.route() !== route) seat.pane.go(route);
  }
}
