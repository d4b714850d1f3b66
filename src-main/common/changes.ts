import { EventEmitter } from 'node:events';

/** `topic` is the API path, such as `sessions` or `files.list`, whose answers are now out of date. */
export interface Change {
  topic: string;
  sessionId?: string;
}

/** Tells windows what to fetch again, so that nothing polls. */
export class Changes extends EventEmitter<{ change: [Change] }> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }

  announce(topic: string, sessionId?: string): void {
    this.emit('change', { topic, sessionId });
  }

  /**
   * Yields batches of distinct changes, starting with an empty one once it listens.
   * A slow reader gets fewer batches, never a backlog.
   */
  async *batches(signal?: AbortSignal): AsyncGenerator<Change[]> {
    const pending = new Map<string, Change>();
    let wake = () => {};
    const collect = (change: Change) => {
      pending.set(`${change.topic} ${change.sessionId}`, change);
      wake();
    };
    const stop = () => wake();
    this.on('change', collect);
    signal?.addEventListener('abort', stop);
    try {
      while (!signal?.aborted) {
        const batch = [...pending.values()];
        pending.clear();
        yield batch;
        if (pending.size === 0 && !signal?.aborted) await new Promise<void>((resolve) => (wake = resolve));
        await new Promise((resolve) => setTimeout(resolve, BATCH_MS));
      }
    } finally {
      this.off('change', collect);
      signal?.removeEventListener('abort', stop);
    }
  }
}

/** About one frame: a burst of changes costs one repaint. */
const BATCH_MS = 12;
