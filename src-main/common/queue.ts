/** Runs the tasks of each key one after another. A failed task does not stop the next. */
export class Queue {
  readonly #tails = new Map<string, Promise<unknown>>();

  /** An abort of `signal` while the task still waits its turn rejects at once, and the task never runs. */
  run<T>(task: () => Promise<T>, key = '', signal?: AbortSignal): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const giveUp = () => reject(signal?.reason);
    signal?.addEventListener('abort', giveUp);
    const tail = (this.#tails.get(key) ?? Promise.resolve())
      .then(() => {
        signal?.removeEventListener('abort', giveUp);
        signal?.throwIfAborted();
        return task();
      })
      .finally(() => {
        if (this.#tails.get(key) === tail) this.#tails.delete(key);
      })
      .then(resolve, reject);
    this.#tails.set(key, tail);
    return promise;
  }

  /** Resolves when all that is queued now has ended; `undefined` if nothing is. */
  pending(key = ''): Promise<unknown> | undefined {
    return this.#tails.get(key);
  }
}
