import { lstatSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { logged } from '../common/log.ts';
import { parentsOf } from '../common/paths.ts';
import type { Foundation } from '../foundation.ts';
import { watchTree } from './watchTree.ts';

/** An editor's save is several events. */
const GATHER_MS = 30;
/** Of a larger burst, such as an install on the host, the rest is dropped. */
const MAX_PENDING = 10_000;

/**
 * A Podman machine shares the host's files but raises no event when they change, so dev servers would
 * not reload. This watches on the host and raises the events inside.
 */
export class FileEvents {
  readonly #flushes = new Map<string, () => void>();
  readonly #closing = new AbortController();

  constructor(private readonly bench: Pick<Foundation, 'sessions' | 'sandboxes' | 'changes'>) {
    const needed = process.env.BERTH_FILE_EVENTS
      ? process.env.BERTH_FILE_EVENTS === '1'
      : process.platform !== 'linux';
    if (!needed) return;
    bench.sandboxes.on('linked', (id, lost) => {
      try {
        this.#relay(id, AbortSignal.any([lost, this.#closing.signal]));
      } catch (error) {
        logged(`Watching the files of ${id}`)(error);
      }
    });
    // What changed while a sandbox was paused is told when it wakes.
    bench.changes.on(
      'change',
      ({ topic, sessionId = '' }) => topic === 'sessions' && this.#flushes.get(sessionId)?.(),
    );
  }

  #relay(id: string, signal: AbortSignal): void {
    const { workspace, environment } = this.bench.sessions.get(id);
    const sandbox = this.bench.sandboxes.of(id);
    const own = new Set(environment?.folders.map((folder) => folder.path));
    const pending = new Set<string>();
    // Stirring a file is an event on the host too, so only another content counts.
    const told = new Map<string, string>();
    let gathering = false;

    const isNews = (way: string) => {
      const version = versionOf(path.join(workspace.path, way));
      if (told.get(way) === version) return false;
      told.set(way, version);
      return true;
    };
    const flush = () => {
      gathering = false;
      if (signal.aborted || pending.size === 0 || sandbox.state.kind !== 'ready') return;
      const ways = [...pending].filter(isNews);
      pending.clear();
      if (ways.length > 0)
        sandbox.handle
          .call('workspace.stir', { ways }, z.null(), { background: true })
          .catch(logged(`Passing file events to ${id}`));
    };
    watchTree(workspace.path, {
      signal,
      skips: (name) =>
        /(^|\/)(\.git|node_modules)(\/|$)/.test(name) ||
        [name, ...parentsOf(name)].some((each) => own.has(each)),
      changed: (name) => {
        if (pending.size >= MAX_PENDING) return;
        pending.add(name);
        if (!gathering) setTimeout(flush, GATHER_MS);
        gathering = true;
      },
    });
    this.#flushes.set(id, flush);
    signal.addEventListener('abort', () => this.#flushes.get(id) === flush && this.#flushes.delete(id));
  }

  [Symbol.dispose](): void {
    this.#closing.abort();
  }
}

function versionOf(file: string): string {
  try {
    const { mtimeNs, size, ino } = lstatSync(file, { bigint: true });
    return `${mtimeNs} ${size} ${ino}`;
  } catch {
    return 'gone';
  }
}
