import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { log } from '../../../common/log.ts';

/** The wait before the stream is opened again. It doubles for as long as that fails, or the stream ends at once. */
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 10_000;

export interface EventListener {
  event(action: string, attributes: Record<string, string>): void;
  /** The stream is open. What happened before is not told. */
  opened(): void;
}

/** Follows what happens to containers until `signal` aborts. The stream also ends when a laptop sleeps. */
export async function followEvents(
  docker: Docker,
  listener: EventListener,
  signal: AbortSignal,
): Promise<void> {
  for (let wait = FIRST_RETRY_MS; !signal.aborted; wait = Math.min(2 * wait, LAST_RETRY_MS)) {
    const began = performance.now();
    try {
      const input = await docker.getEvents({ filters: { type: ['container'] }, abortSignal: signal });
      listener.opened();
      for await (const line of createInterface({ input })) {
        const event: { Action: string; Actor: { Attributes: Record<string, string> } } = JSON.parse(line);
        listener.event(event.Action, event.Actor.Attributes);
      }
    } catch (error) {
      if (!signal.aborted && wait === FIRST_RETRY_MS) log("Following Podman's events", error);
    }
    if (performance.now() - began > LAST_RETRY_MS) wait = FIRST_RETRY_MS;
    await delay(wait, undefined, { signal, ref: false }).catch(() => {});
  }
}
