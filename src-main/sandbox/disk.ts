import { type DiskSample, judgeDisk } from '../protocol/diskRules.ts';
import type { Handle } from './handle.ts';

/** Samples that are further apart span a pause, or a time with room, and say nothing about the present. */
const MAX_GAP_MS = 10_000;

/**
 * Calls `filling` with a sentence whenever the machine is found to fill a disk that is nearly full. It ends with
 * the signal or the guest. `writtenBeside` adds what others have written to the backend's disk on its behalf.
 */
export async function watchDisk(
  handle: Handle,
  signal: AbortSignal,
  filling: (message: string) => unknown,
  writtenBeside = async () => 0,
): Promise<void> {
  const earlier = new Map<string, { baseline: DiskSample; seenAt: number }>();
  try {
    for await (const sample of handle.messages('disk.watch', null, {
      background: true,
      signal,
    })) {
      if (sample.disk === 'engine') sample.written += await writtenBeside();
      const last = earlier.get(sample.disk);
      const recent = last && performance.now() - last.seenAt < MAX_GAP_MS;
      const verdict = judgeDisk(recent ? last.baseline : undefined, sample);
      earlier.set(sample.disk, { baseline: verdict.baseline, seenAt: performance.now() });
      if (!verdict.filling) continue;
      earlier.clear();
      await filling(`The disk is nearly full (${Math.round(sample.free / 1024 ** 2)} MB left)`);
    }
  } catch {
    // The next guest starts a new watch.
  }
}
