import { useEffect, useMemo, useSyncExternalStore } from 'react';
import type { LogEntry } from '../../src-main/services/logFile.ts';
import { fetchBytes } from '../api/connection.ts';
import { onOutdated } from '../api/outdated.ts';
import { plainText } from './severity.ts';

/** The window shows the newest so many, and drops the oldest once it has a fifth more. */
export const MAX_SHOWN_LINES = 1_250_000;
/** These come first, so that the drawer opens at once. */
const FIRST_LINES = 500;
const FETCH_EVERY_MS = 50;
/** Filtering yields after this long, so that typing and scrolling go on. */
const SLICE_MS = 8;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** The lines of one tab, as they grow, and those of them that match the filter. */
export class Feed {
  shown: LogEntry[] = [];
  /** How many lines have been put before the first, less those dropped: the list keeps its place by it. */
  shift = 0;
  loading = true;
  error: unknown;
  version = 0;

  #all: LogEntry[] = [];
  #pattern: RegExp | null = null;
  #scanned = 0;
  #nextSlice: number | undefined;
  #listener = () => {};

  constructor(
    private readonly id: string,
    private readonly source: string | undefined,
  ) {}

  get total(): number {
    return this.#all.length;
  }

  get filtering(): boolean {
    return this.#pattern !== null && this.#scanned < this.#all.length;
  }

  subscribe = (listener: () => void) => {
    this.#listener = listener;
    return () => clearTimeout(this.#nextSlice);
  };

  setFilter(text: string): void {
    this.#pattern = text ? new RegExp(text.replace(/[^\w\s]/g, '\\$&'), 'i') : null;
    this.#rescan();
  }

  /** Loads what is kept and follows what comes, until `signal` aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    let changed = Promise.resolve();
    let wake = () => {};
    const stop = onOutdated(
      ({ path, sessionId }) => path === 'services.tail' && sessionId === this.id && wake(),
    );
    signal.addEventListener('abort', stop);
    this.error = undefined;
    const fail = (error: unknown) => {
      if (!signal.aborted) this.error = error;
      this.#scan();
    };
    try {
      for (let first = true; !signal.aborted; first = false) {
        await changed;
        changed = new Promise((resolve) => (wake = resolve));
        const after = this.#all.at(-1)?.stamp ?? 0;
        this.#append(
          await this.#fetch({ after, lines: first && after === 0 ? FIRST_LINES : MAX_SHOWN_LINES }, signal),
        );
        if (first && this.loading) this.#loadEarlier(signal).catch(fail);
        await pause(FETCH_EVERY_MS);
      }
    } catch (error) {
      fail(error);
    }
  }

  async #loadEarlier(signal: AbortSignal): Promise<void> {
    const before = this.#all.length >= FIRST_LINES && this.#all[0]?.stamp;
    const earlier = before ? await this.#fetch({ before, lines: MAX_SHOWN_LINES }, signal) : [];
    // A flood may have pushed the lines out that these would join.
    if (this.#all[0]?.stamp === before) {
      this.#all = earlier.concat(this.#all);
      if (!this.#pattern) this.shift += earlier.length;
    }
    this.loading = false;
    this.#rescan();
  }

  #append(entries: LogEntry[]): void {
    for (const entry of entries) this.#all.push(entry);
    if (this.#all.length <= MAX_SHOWN_LINES * 1.2) return this.#scan();
    if (!this.#pattern) this.shift -= this.#all.length - MAX_SHOWN_LINES;
    this.#all = this.#all.slice(-MAX_SHOWN_LINES);
    this.#rescan();
  }

  /** Oldest first. */
  async #fetch(range: Record<string, number>, signal: AbortSignal): Promise<LogEntry[]> {
    const query = Object.fromEntries(
      Object.entries({ ...range, id: this.id, source: this.source }).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, String(value)]],
      ),
    );
    const { body } = await fetchBytes('/api/logs', query, { signal });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    const entries: LogEntry[] = [];
    let rest = '';
    for (let part = await reader?.read(); part?.value !== undefined; part = await reader?.read()) {
      const batches = (rest + part.value).split('\n');
      rest = batches.pop() ?? '';
      for (const batch of batches) for (const entry of JSON.parse(batch)) entries.push(entry);
    }
    signal.throwIfAborted();
    return entries.reverse();
  }

  #rescan(): void {
    this.#scanned = 0;
    this.shown = this.#pattern ? [] : this.#all;
    this.#scan();
  }

  #scan(): void {
    clearTimeout(this.#nextSlice);
    const pattern = this.#pattern;
    if (!pattern) this.shown = this.#all;
    for (
      const until = performance.now() + SLICE_MS;
      pattern && this.filtering && performance.now() < until;
    ) {
      const slice = this.#all.slice(this.#scanned, this.#scanned + 2000);
      this.shown.push(...slice.filter(({ text }) => pattern.test(plainText(text))));
      this.#scanned += slice.length;
    }
    if (this.filtering) this.#nextSlice = window.setTimeout(() => this.#scan());
    this.version++;
    this.#listener();
  }
}

/** Follows a source, or all of them, while `active`. A new `attempt` tries again after a failure. */
export function useFeed(
  id: string,
  source: string | undefined,
  filter: string,
  active: boolean,
  attempt: number,
): Feed {
  const feed = useMemo(() => new Feed(id, source), [id, source]);
  useSyncExternalStore(feed.subscribe, () => feed.version);
  useEffect(() => feed.setFilter(filter), [feed, filter]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new attempt starts it again
  useEffect(() => {
    const following = new AbortController();
    if (active) void feed.follow(following.signal);
    return () => following.abort();
  }, [feed, active, attempt]);
  return feed;
}
