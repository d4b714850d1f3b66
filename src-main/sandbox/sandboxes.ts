import { EventEmitter } from 'node:events';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { Podman } from '../engine/engine.ts';
import type { Settings } from '../sessions/settings.ts';
import type { AppSettings } from '../settings/appSettings.ts';
import type { Restorer, Shared } from './context.ts';
import { defaultLimit, limitReached, makeRoom } from './limit.ts';
import { reconcile } from './reconcile.ts';
import { Sandbox } from './sandbox.ts';
import { afterRestart, isUp } from './state.ts';

interface Events {
  /** A sandbox is ready with a new guest. `lost` aborts when that guest is gone. */
  linked: [id: string, lost: AbortSignal];
  /** Settings changed under a sandbox that is up. */
  configured: [id: string, before: Settings];
  setupOutput: [id: string, text: string];
  /** Output of a companion or of the `migrate` command. */
  output: [id: string, source: string, text: string];
  troubles: [id: string];
  holds: [id: string];
  /** The session is being deleted, and its sandbox is gone. */
  removed: [id: string];
}

/** What a data folder that was moved or copied needs before Podman is reconciled. */
interface Relocating {
  pending: boolean;
  finish(podman: Podman): Promise<void>;
  predecessors(podman: Podman): Promise<Set<string>>;
}

/** Finds each session's sandbox, keeps their number within the limit, and lets other features follow them all. */
export class Sandboxes extends EventEmitter<Events> {
  readonly #byId = new Map<string, Sandbox>();
  readonly #preparations: ((id: string) => Promise<void>)[] = [];
  readonly #reservations = new Set<{ id: string; room: Promise<unknown> }>();
  readonly #evicted = new Set<string>();
  #reconciled: Promise<void> | undefined;
  #relocated: boolean;
  #closing = false;
  restorer: Restorer | undefined;

  constructor(
    private readonly shared: Shared,
    private readonly settings: AppSettings,
    private readonly relocation: Relocating,
  ) {
    super();
    this.setMaxListeners(0);
    this.#relocated = !relocation.pending;
    for (const { id, state, environment } of shared.sessions.all()) {
      if (isUp(state)) shared.sessions.update(id, { state: afterRestart(state, environment !== null) });
    }
    shared.engine.on('container', ({ action, container }) => {
      const sandbox = [...this.#byId.values()].find((each) => each.container === container);
      const expected = { pause: 'paused', unpause: 'ready' }[action];
      if (expected && !sandbox?.changing && sandbox?.state.kind !== expected) sandbox?.recheck();
    });
    shared.engine.on('resumed', () => {
      for (const { id, state } of shared.sessions.all())
        if (state.kind === 'ready' || state.kind === 'paused') this.#byId.get(id)?.recheck();
    });
  }

  of(id: string): Sandbox {
    this.shared.sessions.get(id);
    if (this.#closing) throw new BerthError('conflict', 'Berth is quitting.');
    const known = this.#byId.get(id);
    if (known) return known;
    const sandbox = new Sandbox(id, {
      ...this.shared,
      times: () => this.settings.current,
      restorer: () => this.restorer,
      podman: () => this.podman(),
      reserve: () => this.reserve(id),
      prepare: async () => {
        for (const preparation of this.#preparations) await preparation(id);
      },
      linked: (lost) => this.emit('linked', id, lost),
      configured: (before) => this.emit('configured', id, before),
      log: (source, text) => this.emit('output', id, source, text),
      troubled: () => this.emit('troubles', id),
      setupOutput: (text) => this.emit('setupOutput', id, text),
    });
    sandbox.holds.on('changed', () => this.emit('holds', id));
    this.#byId.set(id, sandbox);
    return sandbox;
  }

  /** Adds a step to every start and change of settings. If it fails, the sandbox fails with its error. */
  require(preparation: (id: string) => Promise<void>): void {
    this.#preparations.push(preparation);
  }

  /** Podman, once what an earlier process left has been put in order. */
  async podman(): Promise<Podman> {
    const podman = await this.shared.engine.connect();
    this.#reconciled ??= this.#reconcile(podman).catch((error) => {
      this.#reconciled = undefined;
      throw error;
    });
    await this.#reconciled;
    return podman;
  }

  async #reconcile(podman: Podman): Promise<void> {
    await this.relocation.finish(podman);
    await reconcile(podman, this.shared, await this.relocation.predecessors(podman));
    this.#relocated = true;
  }

  /** Waits until records name this data folder's own images and volumes. Without Podman, nothing can use them. */
  async relocated(): Promise<void> {
    if (!this.#relocated) await this.podman().catch(() => {});
  }

  /** Keeps a place within the limit for a session, stopping paused sandboxes if need be. Rejects if there is none. */
  async reserve(id: string): Promise<Disposable> {
    // Without Podman nothing starts, and the start itself says why.
    const memory = (await this.podman().catch(() => null))?.facts.memoryBytes ?? Infinity;
    // Counting and taking the place happen in one step, so that simultaneous starts see each other.
    const held = [...this.#reservations].find((each) => each.id === id);
    const reservation = {
      id,
      room: held?.room ?? this.#makeRoom(id, this.settings.current.sandboxLimit ?? defaultLimit(memory)),
    };
    using place = new DisposableStack();
    this.#reservations.add(reservation);
    place.defer(() => this.#reservations.delete(reservation));
    await reservation.room;
    return place.move();
  }

  #makeRoom(id: string, limit: number): Promise<unknown> {
    const up = this.shared.sessions.all().filter((each) => isUp(each.state) && !this.#evicted.has(each.id));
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
          .rest(() => 'stopped')
          .finally(() => this.#evicted.delete(victim));
      }),
    );
  }

  /** Sets off a start that may take minutes. Only a refusal at the limit rejects; how it goes shows in the state. */
  async begin(id: string, start: (sandbox: Sandbox) => Promise<void>): Promise<void> {
    const place = await this.reserve(id);
    start(this.of(id))
      .catch(logged(`Starting ${id}`))
      .finally(() => place[Symbol.dispose]());
  }

  async remove(id: string): Promise<void> {
    await this.of(id).destroy();
    this.#byId.delete(id);
    this.emit('removed', id);
  }

  /** Moves a session whose sandbox is closed to Recently deleted. What it has in Podman stays, stopped. */
  putAside(id: string): void {
    this.#byId.delete(id);
    this.emit('removed', id);
    this.shared.sessions.update(id, { deletedAt: Date.now(), pinned: false, onlineUntil: undefined });
  }

  /** The first step of quitting, since other features wait for their jobs as they close. */
  cancelJobs(): void {
    for (const sandbox of this.#byId.values()) void sandbox.jobs.cancel();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing = true;
    await this.#reconciled?.catch(() => {});
    await Promise.all(
      [...this.#byId.values()].map((sandbox) => sandbox.stop(false).catch(logged(`Stopping ${sandbox.id}`))),
    );
  }
}
