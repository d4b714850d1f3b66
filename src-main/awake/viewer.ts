import { steadyNow } from '../common/clock.ts';
import type { Holds } from '../sandbox/holds.ts';
import type { AppSettings } from '../settings/appSettings.ts';
import { attention } from './rules.ts';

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
  let wake = () => {};
  const changed = () => wake();
  holds.note({ type: 'viewing', viewer });
  holds.on('changed', changed);
  signal?.addEventListener('abort', changed);
  try {
    for (let told: number | null = null; !signal?.aborted; ) {
      const { asksAt, endsAt } = attention(holds.ledger, viewer, settings.current);
      const now = steadyNow();
      const asking = asksAt <= now && now < endsAt ? endsAt : null;
      if (asking !== told) {
        yield (told = asking);
        continue;
      }
      const next = [asksAt, endsAt].find((time) => time > now && time < Infinity);
      const timer = next && setTimeout(changed, next - now);
      await new Promise<void>((resolve) => (wake = resolve));
      clearTimeout(timer);
    }
  } finally {
    holds.off('changed', changed);
    holds.note({ type: 'closed', viewer });
  }
}

/** Input from a viewer that is still watching. */
export function noteViewerInput(holds: Holds, viewer: string): void {
  if (Object.hasOwn(holds.ledger.viewers, viewer)) holds.note({ type: 'viewing', viewer });
}
