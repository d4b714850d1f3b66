import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { Events } from '../model/events.ts';
import { afterRestart, isUp } from '../model/sandboxState.ts';
import type { AppSettings } from '../store/appSettings.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Backend } from './backend.ts';
import { defaultLimit, limitReached, makeRoom } from './limit.ts';
import { Sandbox } from './sandbox.ts';
import type { StartSteps } from './startSteps.ts';

interface Needs {
  sessions: SessionStore;
  events: Events;
  backend: Backend;
  appSettings: AppSettings;
  steps: StartSteps;
}

/** Finds each session's sandbox, and keeps their number within the limit. */
export class Sandboxes {
  readonly #byId = new Map<string, Sandbox>();
  readonly #preparations: ((id: string) => Promise<void>)[] = [];
  readonly #reservations = new Set<{ id: string; room: Promise<unknown> }>();
  readonly #evicted = new Set<string>();
  #closing = false;

  constructor(private readonly needs: Needs) {
    const { sessions, events } = needs;
    for (const { id, state, environment } of sessions.all()) {
      if (isUp(state)) sessions.update(id, { state: afterRestart(state, environment !== null) });
    }
    events.on('machineChanged', (id, status) => {
      const sandbox = this.#byId.get(id);
      const expected = status === 'paused' ? 'paused' : 'ready';
      if (sandbox && !sandbox.changing && sandbox.state.kind !== expected) sandbox.recheck();
    });
    events.on('backendResumed', () => {
      for (const { id, state } of sessions.all())
        if (state.kind === 'ready' || state.kind === 'paused') this.#byId.get(id)?.recheck();
    });
  }

  /** For a request from outside, which may come before the records of a moved data folder are its own. */
  async find(id: string): Promise<Sandbox> {
    await this.needs.backend.recordsAreCurrent();
    return this.of(id);
  }

  of(id: string): Sandbox {
    this.needs.sessions.get(id);
    if (this.#closing) throw new BerthError('conflict', 'Berth is quitting.');
    const known = this.#byId.get(id);
    if (known) return known;
    const sandbox = new Sandbox(id, {
      ...this.needs,
      times: () => this.needs.appSettings.current,
      reserve: () => this.reserve(id),
      applySettings: async () => {
        for (const preparation of this.#preparations) await preparation(id);
      },
    });
    sandbox.holds.on('changed', () => this.needs.events.emit('holdsChanged', id));
    this.#byId.set(id, sandbox);
    return sandbox;
  }

  /** Adds a step to every start and change of settings. If it fails, the sandbox fails with its error. */
  beforeEachStart(preparation: (id: string) => Promise<void>): void {
    this.#preparations.push(preparation);
  }

  /** Keeps a place within the limit for a session, stopping paused sandboxes if need be. Rejects if there is none. */
  async reserve(id: string): Promise<Disposable> {
    // Without the backend nothing starts, and the start itself says why.
    const memory = (await this.needs.backend.connect().catch(() => null))?.memoryBytes ?? Infinity;
    // Counting and taking the place happen in one step, so that simultaneous starts see each other.
    const held = [...this.#reservations].find((each) => each.id === id);
    const reservation = {
      id,
      room:
        held?.room ?? this.#makeRoom(id, this.needs.appSettings.current.sandboxLimit ?? defaultLimit(memory)),
    };
    using place = new DisposableStack();
    this.#reservations.add(reservation);
    place.defer(() => this.#reservations.delete(reservation));
    await reservation.room;
    return place.move();
  }

  #makeRoom(id: string, limit: number): Promise<unknown> {
    const up = this.needs.sessions.all().filter((each) => isUp(each.state) && !this.#evicted.has(each.id));
    if (up.some((each) => each.id === id)) return Promise.resolve();
    const occupants = new Map<string, number | null>();
    for (const each of up)
      occupants.set(
        each.id,
        each.state.kind === 'paused' && !this.of(each.id).changing ? each.stateSince : null,
      );
    for (const each of this.#reservations) occupants.set(each.id, null);
    const victims = makeRoom(
      [...occupants].map(([id, pausedSince]) => ({ id, pausedSince })),
      limit,
    );
    if (!victims)
      throw limitReached(
        up.filter(({ state }) => state.kind !== 'paused'),
        limit,
      );
    return Promise.all(
      victims.map((victim) => {
        this.#evicted.add(victim);
        return this.of(victim)
          .sleep(() => 'stopped')
          .finally(() => this.#evicted.delete(victim));
      }),
    );
  }

  /** Sets off a start that may take minutes. Only a refusal at the limit rejects; how it goes shows in the state. */
  async startInBackground(id: string, start: (sandbox: Sandbox) => Promise<void>): Promise<void> {
    const place = await this.reserve(id);
    start(this.of(id))
      .catch(logged(`Starting ${id}`))
      .finally(() => place[Symbol.dispose]());
  }

  async remove(id: string): Promise<void> {
    await this.of(id).destroy();
    this.#byId.delete(id);
    this.needs.events.emit('sandboxRemoved', id);
  }

  /** Moves a session whose sandbox is closed to Recently deleted. What it has in the backend stays, stopped. */
  putAside(id: string): void {
    this.#byId.delete(id);
    this.needs.events.emit('sandboxRemoved', id);
    this.needs.sessions.update(id, { deletedAt: Date.now(), pinned: false, onlineUntil: undefined });
  }

  /** The first step of quitting, since other features wait for their jobs as they close. */
  cancelJobs(): void {
    for (const sandbox of this.#byId.values()) void sandbox.jobs.cancel();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing = true;

    await Promise.all(
      [...this.#byId.values()].map((sandbox) => sandbox.stop(false).catch(logged(`Stopping ${sandbox.id}`))),
    );
  }
}
