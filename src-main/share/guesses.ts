const MAX_WRONG = 10;
const WINDOW_MS = 60_000;
/** Past this, further addresses share one count, so that many addresses gain nothing and cost no memory. */
const MAX_ADDRESSES = 1000;

/** Counts wrong links by the address that they came from. */
export class FailedAttempts {
  readonly #wrong = new Map<string, number[]>();

  #recent(address: string, now: number): [key: string, times: number[]] {
    for (const [key, times] of this.#wrong)
      if ((times.at(-1) ?? 0) <= now - WINDOW_MS) this.#wrong.delete(key);
    const key = this.#wrong.has(address) || this.#wrong.size < MAX_ADDRESSES ? address : '';
    return [key, (this.#wrong.get(key) ?? []).filter((time) => time > now - WINDOW_MS)];
  }

  /** While this is so, even a right link is refused; otherwise the refusal would tell the guesser. */
  exhausted(address: string, now: number): boolean {
    return this.#recent(address, now)[1].length >= MAX_WRONG;
  }

  noteWrong(address: string, now: number): void {
    const [key, times] = this.#recent(address, now);
    this.#wrong.set(key, [...times, now]);
  }
}
