import { folderBytes, sum } from '../common/folderSize.ts';
import { Queue } from '../common/queue.ts';
import { listDeleted } from '../deletion/deleted.ts';
import type { Events } from '../model/events.ts';
import { isPutAway } from '../model/session.ts';
import type { Backend } from '../sandbox/backend.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { snapshotFolder } from '../snapshots/snapshots.ts';
import type { Home } from '../store/home.ts';
import { sessionFolder } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';

interface Needs {
  home: Home;
  sessions: SessionStore;
  sandboxes: Sandboxes;
  backend: Backend;
  events: Events;
}

/** What Berth uses on disk, and freeing what no session needs. */
export class Storage {
  readonly #measuring = new Queue();

  constructor(private readonly needs: Needs) {}

  measure() {
    return this.#measuring.run(() => this.#measureNow());
  }

  async #measureNow() {
    const { home, sessions, backend } = this.needs;
    const [{ sandboxBytes, ...totals }, dataBytes, checkpointBytes] = await Promise.all([
      backend.maintenance.measure(),
      folderBytes(home.data, 'sessions'),
      folderBytes(snapshotFolder(home)),
    ]);
    const measure = async (id: string) => ({
      id,
      workspaceBytes: await backend.workspaces.bytes(id),
      historyBytes: await folderBytes(sessionFolder(home, id), 'workspace'),
      sandboxBytes: sandboxBytes(id),
    });
    const rows = [];
    for (const { id } of sessions.all()) rows.push(await measure(id));
    const deleted = [];
    for (const each of listDeleted(sessions)) {
      const { id: _, ...parts } = await measure(each.id);
      deleted.push({ ...each, bytes: sum(Object.values(parts)) });
    }
    return {
      ...totals,
      sessions: rows,
      deleted,
      /** The snapshot store, which all sessions' checkpoints and turns share. */
      checkpointBytes,
      /** The database, previews' storage and Berth's log. */
      otherBytes: Math.max(0, dataBytes - checkpointBytes),
    };
  }

  /** Frees the sandboxes of sessions that are put away, and anything left over. No workspace is touched. */
  async free(): Promise<void> {
    const { sessions, sandboxes, backend, events } = this.needs;
    for (const { id } of sessions.all().filter(isPutAway)) await sandboxes.of(id).freeStorage();
    await backend.maintenance.removeLeftovers();
    events.emit('storageChanged');
  }

  /** Measuring may have a machine of its own, which quitting must not leave behind. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#measuring.pending();
  }
}
