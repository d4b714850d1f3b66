import { lstatSync } from 'node:fs';
import path from 'node:path';
import { logged } from '../../common/log.ts';
import { parentsOf } from '../../common/paths.ts';
import { SKIPPED_FOLDERS } from '../../common/skippedFolders.ts';
import type { Events } from '../../model/events.ts';
import type { Sandboxes } from '../../sandbox/sandboxes.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { watchTree } from './watchTree.ts';

/** An editor's save is several events. */
const GATHER_MS = 30;
/** Of a larger burst, such as an install on the host, the rest is dropped. */
const MAX_PENDING = 10_000;

/** In a Podman machine, edits on the host raise no event inside. On Linux both sides share a kernel. */
export const hostEditsAreSilent = (): boolean =>
  process.env.BERTH_FILE_EVENTS ? process.env.BERTH_FILE_EVENTS === '1' : process.platform !== 'linux';

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
}

/**
 * A Podman machine shares the host's files but raises no event when they change, so dev servers would
 * not reload. This watches on the host and raises the events inside.
 */
export class FileEvents {
  readonly #flushes = new Map<string, () => void>();
  readonly #closing = new AbortController();

  constructor(private readonly needs: Needs) {
    if (!hostEditsAreSilent()) return;
    needs.events.on('guestStarted', (id, lost) => {
      try {
        this.#relay(id, AbortSignal.any([lost, this.#closing.signal]));
      } catch (error) {
        logged(`Watching the files of ${id}`)(error);
      }
    });
    // What changed while a sandbox was paused is told when it wakes.
    needs.events.on('sessionChanged', (id) => this.#flushes.get(id)?.());
  }

  #relay(id: string, signal: AbortSignal): void {
    const { workspace, environment } = this.needs.sessions.get(id);
    const sandbox = this.needs.sandboxes.of(id);
    const own = new Set(environment?.privateFolders);
    const pending = new Set<string>();
    // Raising an event inside is an event on the host too, so only another content counts.
    const told = new Map<string, string>();
    let gathering = false;

    const hasChanged = (relativePath: string) => {
      const version = versionOf(path.join(workspace.path, relativePath));
      if (told.get(relativePath) === version) return false;
      told.set(relativePath, version);
      return true;
    };
    const flush = () => {
      gathering = false;
      if (signal.aborted || pending.size === 0 || sandbox.state.kind !== 'ready') return;
      const paths = [...pending].filter(hasChanged);
      pending.clear();
      if (paths.length > 0)
        sandbox.handle
          .call('files.raiseEvents', { paths }, { background: true })
          .catch(logged(`Passing file events to ${id}`));
    };
    watchTree(workspace.path, {
      signal,
      skips: (name) =>
        name.split('/').some((each) => SKIPPED_FOLDERS.searching.includes(each)) ||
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
