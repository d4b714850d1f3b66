/** One look at a disk, in bytes. */
export interface DiskSample {
  disk: 'workspace' | 'engine';
  free: number;
  size: number;
  /** All that the sandbox has written since it started. */
  written: number;
}

/** Room for the user's other programs and Berth's database, while the user decides. */
const reserve = (size: number) => Math.min(512 * 1024 ** 2, size / 10);
/** Less growth than this says nothing about who causes it. */
const MIN_GROWTH_BYTES = 1024 ** 2;

/** Whether it is time to follow who writes. `growth` is how much was used up since the last look. */
export const isRunningLow = (free: number, size: number, growth: number): boolean =>
  free - 10 * Math.max(0, growth) < 3 * reserve(size);

/** Judges a sample against an earlier one, and gives the one to judge the next against. */
export function judgeDisk(before: DiskSample | undefined, now: DiskSample) {
  const growth = before ? before.free - now.free : 0;
  if (!before || growth < MIN_GROWTH_BYTES)
    return { filling: false, baseline: before && growth > 0 ? before : now };
  // A fast writer has to be stopped earlier, since the next look would come too late.
  const nearlyFull = now.free - 2 * growth < reserve(now.size);
  // A quarter, because several sandboxes may be at it together.
  return { filling: nearlyFull && now.written - before.written >= growth / 4, baseline: now };
}
