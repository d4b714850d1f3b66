import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { UndoPlace } from '../files/undoable.ts';
import { undoDiscard } from '../files/undoable.ts';
import type { Events } from '../model/events.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { gitInside } from '../sandbox/workspaceGit.ts';
import type { DiscardStore } from '../store/discards.ts';
import type { Home } from '../store/home.ts';
import type { LandingStore } from '../store/landings.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { UnsavedStore } from '../store/unsaved.ts';
import { commit, refuseInPlace, stage, startRepository, unstage } from './commit.ts';
import { discardFiles, discardHunk } from './discard.ts';
import type { Hunk } from './hunks.ts';
import type { InSession } from './inPlaceFilters.ts';
import type { LandRequest } from './land.ts';
import { land, planLanding } from './land.ts';
import { leaveOutOfGit } from './privateFolders.ts';
import { findRemote, githubPage, push } from './remote.ts';
import type { readDiff } from './sides.ts';
import { updateFromBase } from './update.ts';

interface Needs {
  home: Home;
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  discards: DiscardStore;
  landings: LandingStore;
  unsaved: UnsavedStore;
}

/** A request about one session. `gone` aborts when whoever made it has gone. */
interface Caller {
  id: string;
  gone: AbortSignal;
}

/** What the user does with a session's repository, and with bringing its work home. */
export class SourceControl {
  /** By session: two git commands that write at once would fail on git's lock. */
  readonly #writes = new Queue();

  constructor(private readonly needs: Needs) {
    needs.events.on('guestStarted', (id) =>
      this.#hidePrivateFolders(id).catch(logged(`Telling git of the folders of ${id}`)),
    );
  }

  async #hidePrivateFolders(id: string): Promise<void> {
    const { handle, session } = this.#contextOf(id);
    if (session.workspace.kind === 'clone')
      await leaveOutOfGit(handle, session.environment?.privateFolders ?? []);
  }

  #contextOf(id: string): UndoPlace & InSession {
    const { handle, session } = this.needs.sandboxes.of(id);
    return { handle, session, store: this.needs.discards, sessionId: id };
  }

  /** A write that still waits its turn is dropped when its caller has gone. */
  async #write<Result>(
    { id, gone }: Caller,
    write: (place: UndoPlace & InSession) => Promise<Result>,
  ): Promise<Result> {
    const job = () =>
      write(this.#contextOf(id)).finally(() => this.needs.events.emit('repositoryChanged', id));
    return this.#writes.run(job, id, gone);
  }

  /** In place, `.git` is read-only. */
  #writeInGit<Result>(
    call: Caller,
    write: (place: UndoPlace & InSession) => Promise<Result>,
  ): Promise<Result> {
    return this.#write(call, async (place) => {
      refuseInPlace(place.session);
      return write(place);
    });
  }

  async diff(id: string, change: Parameters<typeof readDiff>[1]) {
    return (await import('./sides.ts')).readDiff(this.#contextOf(id), change);
  }

  stage(call: Caller, paths?: string[]) {
    return this.#writeInGit(call, ({ handle }) => stage(handle, this.needs.unsaved.paths(call.id), paths));
  }

  unstage(call: Caller, paths?: string[]) {
    return this.#writeInGit(call, ({ handle }) => unstage(handle, paths));
  }

  moveHunk(call: Caller, from: 'staged' | 'unstaged', hunk: Hunk) {
    return this.#writeInGit(call, async (place) => (await import('./hunks.ts')).moveHunk(place, from, hunk));
  }

  commit(call: Caller, request: Parameters<typeof commit>[2]) {
    return this.#writeInGit(call, ({ handle, session }) =>
      commit(handle, session, request, this.needs.unsaved.paths(call.id)),
    );
  }

  abortMerge(call: Caller) {
    return this.#writeInGit(call, async ({ handle }) => void (await gitInside(handle, ['merge', '--abort'])));
  }

  discard(call: Caller, paths: string[]) {
    return this.#write(call, (place) => discardFiles(place, paths));
  }

  discardHunk(call: Caller, hunk: Hunk) {
    return this.#write(call, (place) => discardHunk(place, hunk));
  }

  undoDiscard(call: Caller, discard?: number) {
    return this.#write(call, (place) => undoDiscard(place, discard));
  }

  startRepository(call: Caller) {
    return this.#write(call, ({ handle, session }) => startRepository(handle, session));
  }

  planLanding(call: Caller, include?: string[]) {
    return this.#write(call, () => planLanding(this.needs, call.id, include, call.gone));
  }

  land(call: Caller, request: LandRequest) {
    return this.#write(call, () => land(this.needs, call.id, request, call.gone));
  }

  updateFromBase(call: Caller) {
    return this.#write(call, () => updateFromBase(this.needs, call.id, call.gone));
  }

  async remote(id: string) {
    const remote = await findRemote(this.needs.sessions.get(id));
    return remote && { name: remote.name, github: remote.github };
  }

  push({ id, gone }: Caller, branch?: string) {
    return push(this.needs.landings, this.needs.sessions.get(id), branch, gone);
  }

  githubPage(id: string) {
    const { home, sessions, landings } = this.needs;
    return githubPage(home, sessions.get(id), landings.lastBranch(id));
  }
}
