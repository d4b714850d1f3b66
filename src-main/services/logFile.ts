import { appendFileSync, closeSync, fstatSync, openSync, read, renameSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { errnoOf } from '../common/errors.ts';

/** Per source; one full file and one before it are kept. A full one holds a million lines of 50 characters. */
export const MAX_LOG_BYTES = 64 * 1024 * 1024;
const READ_BYTES = 128 * 1024;

const readAt = promisify(read);

export interface LogEntry {
  /** Microseconds since 1970, raised where needed so that each line has its own. */
  stamp: number;
  source: string;
  text: string;
}

export function appendEntries(file: string, entries: LogEntry[], maxBytes = MAX_LOG_BYTES): void {
  appendFileSync(file, entries.map(({ stamp, text }) => `${stamp} ${text}\n`).join(''));
  if (statSync(file).size > maxBytes) renameSync(file, `${file}.1`);
}

/**
 * One source's entries, newest first, in batches. It sees the files as they are when it is
 * called, whatever is written or rotated later; `stack` owns them.
 */
export function entriesBackwards(file: string, source: string, stack: DisposableStack) {
  const parts = [file, `${file}.1`].flatMap((name) => {
    try {
      const fd = stack.adopt(openSync(name, 'r'), closeSync);
      return { fd, size: fstatSync(fd).size };
    } catch (error) {
      if (errnoOf(error) === 'ENOENT') return [];
      throw error;
    }
  });
  return (async function* (): AsyncGenerator<LogEntry[], void> {
    for (const { fd, size } of parts) {
      let cutLine = Buffer.alloc(0);
      for (let end = size; end > 0; end -= READ_BYTES) {
        const start = Math.max(0, end - READ_BYTES);
        const { buffer } = await readAt(fd, Buffer.alloc(end - start), 0, end - start, start);
        const bytes = Buffer.concat([buffer, cutLine]);
        const firstWhole = start === 0 ? 0 : bytes.indexOf('\n') + 1 || bytes.length;
        cutLine = bytes.subarray(0, firstWhole);
        const entries = bytes
          .toString('utf8', firstWhole)
          .split('\n')
          .map((line) => {
            const gap = line.indexOf(' ');
            return { stamp: gap > 0 ? Number(line.slice(0, gap)) : 0, source, text: line.slice(gap + 1) };
          })
          .filter(({ stamp }) => stamp > 0);
        if (entries.length > 0) yield entries.reverse();
      }
    }
  })();
}

/** Interleaves sources that each come newest first. */
export async function* mergeBackwards(
  sources: AsyncGenerator<LogEntry[], void>[],
): AsyncGenerator<LogEntry[]> {
  let heads = sources.map((source) => ({ source, batch: [] as LogEntry[] }));
  while (true) {
    for (const head of heads)
      if (head.batch.length === 0) head.batch = (await head.source.next()).value ?? [];
    heads = heads.filter(({ batch }) => batch.length > 0);
    if (heads.length === 0) return;
    // No source has an unread entry that is newer than this.
    const floor = Math.max(...heads.map(({ batch }) => batch.at(-1)?.stamp ?? 0));
    yield heads
      .flatMap(({ batch }) => batch.splice(0, batch.findLastIndex(({ stamp }) => stamp >= floor) + 1))
      .sort((a, b) => b.stamp - a.stamp);
  }
}
