import { rm } from 'node:fs/promises';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { Events } from '../model/events.ts';
import { isUp } from '../model/sandboxState.ts';
import type { Session } from '../model/session.ts';
import type { Backend } from '../sandbox/backend.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Home } from '../store/home.ts';
import { sessionFolder } from '../store/home.ts';
import type { PreferenceStore } from '../store/preferences.ts';
import type { SessionStore } from '../store/sessions.ts';
import { isExpired, listDeleted } from './deleted.ts';
import type { WorkAtRisk } from './risks.ts';

function refuseFor(risks: string[]): void {
  if (risks.length === 0) return;
  throw new BerthError('conflict', 'This session holds work that exists nowhere else.', {
    detail: risks.join('\n'),
    fix: 'Use --force to delete it anyway.',
  });
}

const EXPIRY_CHECK_MS = 60 * 60 * 1000;

interface Needs {
  home: Home;
  sessions: SessionStore;
  sandboxes: Sandboxes;
  backend: Backend;
  events: Events;
  preferences: PreferenceStore;
  risks: WorkAtRisk;
}

/** Deletes sessions, and keeps Recently deleted. */
export class Deletion {
  readonly #erasing = new Queue();

  constructor(private readonly needs: Needs) {}

  /** With `force` the session is gone at once. Otherwise it must hold no work, and goes to Recently deleted. */
  async remove(id: string, force: boolean, signal?: AbortSignal): Promise<void> {
    if (!force) return this.#moveToDeleted(id, signal);
    const session = this.needs.sessions.get(id);
    await this.needs.sandboxes.remove(id);
    await this.#removeFiles(session);
  }

  /** The same for the user, for whom `force` also erases a session that is under Recently deleted. */
  removeOrErase(id: string, force: boolean, signal?: AbortSignal): Promise<void> {
    const isDeleted = this.needs.sessions.deleted().some((each) => each.id === id);
    return force && isDeleted ? this.emptyDeleted((each) => each.id === id) : this.remove(id, force, signal);
  }

  /** Brings a session back as it was, with its sandbox stopped. Its share link stays revoked. */
  restore(id: string): Session {
    const { sessions, events } = this.needs;
    if (sessions.has(id)) throw new BerthError('conflict', `The session "${id}" is not deleted.`);
    if (!listDeleted(sessions).some((each) => each.id === id)) {
      throw new BerthError('not-found', `Recently deleted has no session "${id}".`, {
        fix: '`berth restore` lists those that it has.',
      });
    }
    const session = sessions.setDeleted(id, { deletedAt: undefined });
    events.emit('storageChanged');
    return session;
  }

  /** Erases the recently deleted sessions that are `due`. One that fails does not keep the others. */
  async emptyDeleted(due: (session: Session) => boolean): Promise<void> {
    const failures: unknown[] = [];
    for (const { id } of this.needs.sessions.deleted()) {
      // It may have been restored while an earlier one was erased.
      if (this.needs.sessions.deleted().some((each) => each.id === id && due(each)))
        await this.#erase(id).catch((error) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  /** Erases what has expired, now and from then on. */
  expireDeleted(now = Date.now): Disposable {
    const expire = () =>
      this.emptyDeleted((session) => isExpired(session, now())).catch(logged('Emptying Recently deleted'));
    void expire();
    return setInterval(expire, EXPIRY_CHECK_MS);
  }

  /** Goes on with the deletions that an earlier process began. */
  async finishInterrupted(): Promise<void> {
    await this.needs.backend.connect();
    for (const { id, deleting } of this.needs.sessions.all()) if (deleting) await this.remove(id, true);
  }

  async #moveToDeleted(id: string, signal?: AbortSignal): Promise<void> {
    const sandbox = this.needs.sandboxes.of(id);
    const { state, environment } = this.needs.sessions.get(id);
    // A first look while it runs, so that a refusal disturbs nothing.
    if (isUp(state) || sandbox.jobs.any || this.needs.risks.recorded(id).length > 0)
      refuseFor(await this.needs.risks.find(id, signal));
    try {
      using closed = await sandbox.close();
      const inFirstSetup =
        state.kind === 'preparing' && !environment && !this.needs.sessions.get(id).environment;
      if (!inFirstSetup) refuseFor(await this.needs.risks.find(id, signal, closed));
      this.needs.sandboxes.putAside(id);
    } catch (error) {
      if (state.kind === 'ready') await sandbox.wake().catch(logged(`Starting ${id} again`));
      throw error;
    }
    const session = this.needs.sessions.deleted().find((each) => each.id === id);
    if (session) await this.needs.backend.workspaces.tidy(session);
    this.needs.events.emit('storageChanged');
  }

  /** Removes a recently deleted session for good. */
  #erase(id: string): Promise<void> {
    this.needs.sessions.setDeleted(id, { deleting: true });
    return this.#erasing.run(async () => {
      await this.needs.backend.connect();
      const session = this.needs.sessions.deleted().find((each) => each.id === id);
      if (!session) return;
      await this.needs.backend.remove(session);
      await this.#removeFiles(session);
      this.needs.events.emit('storageChanged');
    }, id);
  }

  async #removeFiles(session: Session): Promise<void> {
    const { id } = session;
    await this.needs.backend.workspaces.erase(session);
    await rm(sessionFolder(this.needs.home, id), { recursive: true, force: true });
    this.needs.preferences.removeBelow(`ui/${id}/`);
    this.needs.sessions.remove(id);
    if (!session.deletedAt) await this.needs.backend.workspaces.tidy(session);
  }
}
