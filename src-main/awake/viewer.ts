import { shownTime, steadyNow } from '../common/clock.ts';
import { Wakeups } from '../common/wakeups.ts';
import { attention, holdEnds } from '../sandbox/holdRules.ts';
import type { Holds } from '../sandbox/holds.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { AppSettings } from '../store/appSettings.ts';

/**
 * Holds a sandbox for a viewer until `signal` aborts. Yields when its hold will end while it is
 * being asked "Still there?", and `null` when it no longer is.
 */
export async function* watchAsViewer(
  holds: Holds,
  settings: AppSettings,
  viewer: string,
  signal?: AbortSignal,
): AsyncGenerator<number | null> {
  const wakeups = new Wakeups(signal);
  holds.note({ type: 'viewing', viewer });
  holds.on('changed', wakeups.wake);
  try {
    for (let told: number | null = null; !signal?.aborted; ) {
      const { asksAt, endsAt } = attention(holds.state, viewer, settings.current);
      const now = steadyNow();
      const asking = asksAt <= now && now < endsAt ? endsAt : null;
      if (asking !== told) {
        yield (told = asking);
        continue;
      }
      const next = [asksAt, endsAt].find((time) => time > now && time < Infinity);
      await wakeups.next(next && next - now);
    }
  } finally {
    holds.off('changed', wakeups.wake);
    holds.note({ type: 'closed', viewer });
  }
}

/** Input from a viewer that is still watching. */
export function noteViewerInput(holds: Holds, viewer: string): void {
  if (Object.hasOwn(holds.state.viewers, viewer)) holds.note({ type: 'viewing', viewer });
}

/** The same for a window, which is told the time as the system's clock will show it. */
export async function* watchAsWindow(
  ...viewing: Parameters<typeof watchAsViewer>
): AsyncGenerator<number | null> {
  for await (const endsAt of watchAsViewer(...viewing)) yield endsAt && shownTime(endsAt);
}

/** The kinds of hold that a sandbox has now. */
export function heldBy({ holds, session }: Sandbox, settings: AppSettings) {
  const ends = holdEnds(holds.state, session.pinned, settings.current);
  return (Object.keys(ends) as (keyof typeof ends)[]).filter((kind) => ends[kind] > steadyNow());
}
