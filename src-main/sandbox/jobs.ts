import { addAbortListener } from 'node:events';
import { type CallOptions, Handle } from './handle.ts';

/** A cancelled job has this long to clean up after itself. Then nobody waits for it any more. */
const CLEAN_UP_MS = 3000;

/** A handle whose every call ends when the job is cancelled, so that no caller has to pass the signal on. */
export class JobHandle extends Handle {
  constructor(
    private readonly inner: Handle,
    private readonly signal: AbortSignal,
  ) {
    super({
      link: () => Promise.reject(new Error('A job reaches the guest only through its inner handle.')),
      hold: () => new DisposableStack(),
      env: () => inner.env(),
    });
  }

  #bind<Options extends CallOptions>(options: Options): Options {
    const signal = options.signal ? AbortSignal.any([options.signal, this.signal]) : this.signal;
    return { ...options, signal };
  }

  override call: Handle['call'] = (op, input, schema, options = {}) =>
    this.inner.call(op, input, schema, this.#bind(options));

  override messages: Handle['messages'] = (op, input, schema, options = {}) =>
    this.inner.messages(op, input, schema, this.#bind(options));

  override run: Handle['run'] = (command, options) => this.inner.run(command, this.#bind(options));

  override connect: Handle['connect'] = (port) => this.inner.connect(port);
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

  /** Resolves when they have ended and their containers are gone. */
  async cancel(): Promise<void> {
    for (const each of this.#running.keys()) each.abort();
    await Promise.allSettled(this.#running.values());
  }
}
