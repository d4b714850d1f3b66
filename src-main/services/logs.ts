import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { log } from '../common/log.ts';
import type { Events } from '../model/events.ts';
import { type Home, sessionFolder } from '../store/home.ts';
import { settle, splitLines } from './lines.ts';
import { appendEntries, entriesBackwards, type LogEntry, mergeBackwards } from './logFile.ts';

/** A line with no end yet, such as a prompt, is logged after this long. */
const UNFINISHED_MS = 500;

export interface LogQuery {
  /** `setup`, `browser`, a service's name or any other that was appended to. All of them if left out. */
  source?: string;
  /** Only entries whose stamp lies between these. */
  after?: number;
  before?: number;
  /** The newest so many. */
  lines: number;
}

/** Capitals are escaped too, since some file systems do not tell them apart. */
const fileName = (source: string): string =>
  `${source.replace(/[^a-z0-9_-]/gu, (char) => Buffer.from(char).toString('hex').replace(/../g, '%$&'))}.lines`;

/** Each session's output, by source. It is kept on the host, so that it reads while the sandbox is down. */
export class Logs {
  readonly #unfinished = new Map<
    string,
    { id: string; source: string; text: string; timer: NodeJS.Timeout }
  >();
  #stamp = 0;

  constructor(
    private readonly home: Home,
    private readonly events: Events,
  ) {
    events.on('setupOutput', (id, text) => this.append(id, 'setup', text));
    events.on('sandboxOutput', (id, source, text) => this.append(id, source, text));
    events.on('sandboxRemoved', (id) => this.flush(id));
  }

  #folder(id: string): string {
    return path.join(sessionFolder(this.home, id), 'logs');
  }

  append(id: string, source: string, text: string): void {
    const key = `${id}/${source}`;
    const held = this.#unfinished.get(key);
    clearTimeout(held?.timer);
    this.#unfinished.delete(key);
    const { lines, rest } = splitLines((held?.text ?? '') + text);
    this.#write(id, source, lines);
    if (!rest) return;
    const timer = setTimeout(() => this.endLine(id, source), UNFINISHED_MS);
    this.#unfinished.set(key, { id, source, text: rest, timer });
  }

  /** Logs what a source has left without a line end. */
  endLine(id: string, source: string): void {
    const held = this.#unfinished.get(`${id}/${source}`);
    if (!held) return;
    clearTimeout(held.timer);
    this.#unfinished.delete(`${id}/${source}`);
    this.#write(id, source, settle(held.text).filter(Boolean));
  }

  /** Leaves nothing that would be written later. */
  flush(only?: string): void {
    for (const { id, source } of this.#unfinished.values())
      if (!only || id === only) this.endLine(id, source);
  }

  #write(id: string, source: string, lines: string[]): void {
    if (lines.length === 0) return;
    const first = Math.max(this.#stamp + 1, Date.now() * 1000);
    this.#stamp = first + lines.length - 1;
    const file = path.join(this.#folder(id), fileName(source));
    try {
      if (!existsSync(file)) {
        mkdirSync(this.#folder(id), { recursive: true });
        this.events.emit('logStarted', id);
      }
      appendEntries(
        file,
        lines.map((text, index) => ({ stamp: first + index, source, text })),
      );
    } catch (error) {
      log('Writing a log', error);
    }
    this.events.emit('logWritten', id);
  }

  /** The sources that have logged anything. */
  sources(id: string): string[] {
    const names = existsSync(this.#folder(id)) ? readdirSync(this.#folder(id)) : [];
    const sources = names.flatMap((name) => /^([^.]+)\.lines(\.1)?$/.exec(name)?.[1] ?? []);
    return [...new Set(sources)].map(decodeURIComponent);
  }

  async *newestFirst(id: string, { source, after = 0, before = Infinity, lines }: LogQuery) {
    using stack = new DisposableStack();
    const sources = (source ? [source] : this.sources(id)).map((each) =>
      entriesBackwards(path.join(this.#folder(id), fileName(each)), each, stack),
    );
    let left = lines;
    for await (const batch of mergeBackwards(sources)) {
      const wanted = batch.filter(({ stamp }) => stamp > after && stamp < before).slice(0, left);
      if (wanted.length > 0) yield wanted;
      left -= wanted.length;
      if (left <= 0 || (batch.at(-1)?.stamp ?? 0) <= after) return;
    }
  }

  /** Oldest first. */
  async entries(id: string, query: LogQuery): Promise<LogEntry[]> {
    return (await Array.fromAsync(this.newestFirst(id, query))).flat().reverse();
  }

  /** The last lines of a source, as one text. */
  async tail(id: string, source: string, lines: number): Promise<string> {
    return (await this.entries(id, { source, lines })).map(({ text }) => `${text}\n`).join('');
  }

  /** The last `lines` lines, oldest first, with their colours. `since` and `time` are as `Date.now()` gives them. */
  async read(id: string, { since = 0, ...query }: { source?: string; since?: number; lines: number }) {
    const entries = await this.entries(id, { ...query, after: since * 1000 - 1 });
    return entries.map(({ stamp, source, text }) => ({ time: Math.floor(stamp / 1000), source, text }));
  }
}
