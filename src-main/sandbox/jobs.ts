import { addAbortListener } from 'node:events';
import type { Task } from './backend.ts';
import { type CallOptions, Handle } from './handle.ts';

/** A cancelled job has this long to clean up after itself. Then nobody waits for it any more. */
const CLEAN_UP_MS = 3000;

/** A handle whose every call ends when the job is cancelled, so that no caller has to pass the signal on. */
export class JobHandle extends Handle {
  constructor(
    private readonly inner: Handle,
    private readonly signal: AbortSignal,
  ) {
    super(inner.access);
  }

  #bind<Options extends CallOptions>(options: Options): Options {
    const signal = options.signal ? AbortSignal.any([options.signal, this.signal]) : this.signal;
    return { ...options, signal };
  }

  override call: Handle['call'] = (op, input, options = {}) =>
    this.inner.call(op, input, this.#bind(options));

  override messages: Handle['messages'] = (op, input, options = {}) =>
    this.inner.messages(op, input, this.#bind(options));

  override run: Handle['run'] = (command, options) => this.inner.run(command, this.#bind(options));

  override listen: Handle['listen'] = (where, onConnection, signal) =>
    this.inner.listen(where, onConnection, AbortSignal.any([signal, this.signal]));
}

/** The outcome of a job, or the cancellation if the job fails after it or does not end in time. */
export async function untilCancelled<T>(
  job: Promise<T>,
  signal: AbortSignal,
  graceMs = CLEAN_UP_MS,
): Promise<T> {
  const { promise: abandoned, reject } = Promise.withResolvers<never>();
  let timer: NodeJS.Timeout | undefined;
  using _ = addAbortListener(signal, () => (timer = setTimeout(reject, graceMs)));
  try {
    return await Promise.race([job, abandoned]);
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** The jobs that run on one session's workspace. */
export class Jobs {
  readonly #running = new Map<AbortController, Promise<unknown>>();

  get any(): boolean {
    return this.#running.size > 0;
  }

  run<T>(job: (signal: AbortSignal) => Promise<T>, caller?: AbortSignal): Promise<T> {
    const own = new AbortController();
    const running = job(caller ? AbortSignal.any([own.signal, caller]) : own.signal).finally(() =>
      this.#running.delete(own),
    );
    this.#running.set(own, running);
    return running;
  }

  /** Resolves when they have ended and their machines are gone. */
  async cancel(): Promise<void> {
    for (const each of this.#running.keys()) each.abort();
    await Promise.allSettled(this.#running.values());
  }
}

export type Job<T> = (handle: Handle, signal: AbortSignal, task: Task) => Promise<T>;
