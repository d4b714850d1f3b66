let offset = -Infinity;

/**
 * The time for deadlines, as `Date.now()` gives it. It jumps ahead with the system's clock, so that a laptop's
 * sleep counts, but a clock that is set back makes nothing last longer.
 */
export function steadyNow(): number {
  const running = Math.floor(performance.now());
  offset = Math.max(offset, Date.now() - running);
  return running + offset;
}

/** A deadline as the system's clock will show it. */
export const shownTime = (deadline: number): number => deadline - steadyNow() + Date.now();
