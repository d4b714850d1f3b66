import { addAbortListener } from 'node:events';

/** Lets a loop sleep until there is something to do. However often it is woken while it is busy, it goes round once more. */
export class Wakeups {
  #due = false;
  #resolve: (() => void) | undefined;

  constructor(private readonly signal?: AbortSignal) {}

  readonly wake = (): void => {
    this.#due = true;
    this.#resolve?.();
  };

  /** Resolves when `wake` has been called since the last time, on an abort, or after `timeoutMs`. */
  async next(timeoutMs?: number): Promise<void> {
    if (!this.#due && !this.signal?.aborted) {
      using _abort = this.signal && addAbortListener(this.signal, this.wake);
      using _timer = timeoutMs === undefined ? undefined : setTimeout(this.wake, timeoutMs);
      await new Promise<void>((resolve) => (this.#resolve = resolve));
    }
    this.#due = false;
  }
}
