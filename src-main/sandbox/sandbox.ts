import { type FSWatcher, watch } from 'node:fs';
import { BerthError, problemOf } from '../common/errors.ts';
import { log, logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import {
  controlContainer,
  inspectContainer,
  listContainers,
  removeContainer,
  stopContainer,
} from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { removeNetwork } from '../engine/networks.ts';
import type { Session } from '../sessions/session.ts';
import type { Settings } from '../sessions/settings.ts';
import { sessionNetwork, setConnected, startSandboxContainer } from './container.ts';
import { type Shared, sandboxName, type Work } from './context.ts';
import { Handle } from './handle.ts';
import { Holds } from './holds.ts';
import { Link } from './link.ts';
import { guardMounts } from './mounts.ts';
import { provision } from './provision.ts';
import { removeResources } from './reconcile.ts';
import { canBecome, isUp, notReady, type SandboxState } from './state.ts';
import { sessionEnvironment } from './temporary.ts';
import { startUpkeep } from './upkeep.ts';

/** What a sandbox needs from the rest of Berth, and tells it. */
export interface Surroundings extends Shared {
  /** Podman, once what an earlier process left has been put in order. */
  podman(): Promise<Podman>;
  /** Runs when a session's sandbox starts or its settings change. A failure fails the sandbox. */
  prepare(id: string): Promise<void>;
  /** A guest is ready. `lost` aborts when it is gone. */
  linked(id: string, lost: AbortSignal): void;
  configured(id: string, before: Settings): void;
  setupOutput(id: string, text: string): void;
}

/** A guest that is lost this often in a row, each time this soon, is not started again. */
const MAX_QUICK_LOSSES = 5;
const QUICK_LOSS_MS = 3000;

/** One session's sandbox. Its changes of state happen one after another, so a race ends in one true state. */
export class Sandbox {
  readonly holds = new Holds();
  readonly handle = new Handle({
    link: () => this.#readyLink(),
    hold: () => this.holds.take('job'),
    env: () => sessionEnvironment(this.#session.settings, this.#podman),
  });
  readonly container: string;

  readonly #queue = new Queue();
  #cancel = new AbortController();
  #podman: Podman | undefined;
  #link: Link | undefined;
  #guard: { intact(): boolean; watchers: FSWatcher[] } | undefined;
  #quickLosses = 0;
  #provisioning = false;

  constructor(
    readonly id: string,
    private readonly around: Surroundings,
  ) {
    this.container = sandboxName(around.home, id);
  }

  get #session(): Session {
    return this.around.sessions.get(this.id);
  }

  get state(): SandboxState {
    return this.#session.state;
  }

  /** Makes the sandbox ready, from any state but `awaiting-approval`. Rejects with why it failed. */
  start({ skipSetup = false } = {}): Promise<void> {
    return this.#change(async (signal) => {
      if (this.state.kind === 'paused') await this.#thaw();
      if (this.state.kind !== 'ready') await this.#bringUp(signal, { skipSetup });
    });
  }

  /** For a job: starts a sandbox that went down by itself, and leaves any other as it is. */
  async wake(): Promise<void> {
    if (this.state.kind === 'preparing' && this.#session.environment && !this.#provisioning)
      await this.settled();
    const { state } = this;
    if ((state.kind === 'paused' || state.kind === 'stopped') && !state.byUser) await this.start();
  }

  /** Resolves when every change asked for so far has ended. */
  async settled(): Promise<void> {
    await this.#queue.pending();
  }

  /** Cancels a pull, build or setup, and any start that waits behind it. */
  cancel(): void {
    this.#cancel.abort();
    this.#cancel = new AbortController();
  }

  stop(byUser: boolean): Promise<void> {
    this.cancel();
    return this.#change(() => this.#shutDown({ kind: 'stopped', byUser }));
  }

  /** Runs setup anew and makes a new container. The workspace stays, and so does the old environment if this fails. */
  rebuild(settings: Settings): Promise<void> {
    this.cancel();
    return this.#change((signal) => {
      this.around.sessions.update(this.id, { settings });
      return this.#bringUp(signal, { rebuild: true });
    });
  }

  /** Applies settings that need no rebuild: services, ports, environment and network mode. */
  configure(change: Partial<Settings>): Promise<void> {
    return this.#change(async (signal) => {
      const before = this.#session.settings;
      const { settings } = this.around.sessions.update(this.id, { settings: { ...before, ...change } });
      if (!isUp(this.state)) return this.around.prepare(this.id);
      try {
        const work = await this.#work(signal);
        const found = await inspectContainer(work.podman, this.container);
        if (!found || (found.networkless && settings.network !== 'none')) return await this.#bringUp(signal);
        await sessionNetwork(work);
        await setConnected(work.podman, found, settings.network === 'online');
        await this.around.prepare(this.id);
      } catch (error) {
        // Never go on running in another network mode than the one that is shown.
        await this.#fail(error);
        throw error;
      }
      this.around.configured(this.id, before);
    });
  }

  /** Runs a job with the sandbox's handle or, if it is down, in a short-lived container with no network. */
  async upkeep<T>(job: (handle: Handle) => Promise<T>): Promise<T> {
    using _ = this.holds.take('job');
    if (this.state.kind === 'preparing') throw notReady(this.state);
    const outcome = await this.#change(async (signal) => {
      if (this.state.kind === 'ready') return null;
      await using container = await startUpkeep(await this.#work(signal));
      return { value: await job(container.handle) };
    });
    return outcome ? outcome.value : job(this.handle);
  }

  /** Removes all that this session has in Podman. Nothing can start it afterwards. */
  destroy(): Promise<void> {
    this.cancel();
    return this.#queue.run(async () => {
      const podman = await this.around.podman();
      this.around.sessions.update(this.id, { deleting: true });
      await this.#shutDown({ kind: 'stopped', byUser: true });
      for (const { name } of await listContainers(podman, this.id)) await removeContainer(podman, name);
      await removeNetwork(podman, this.container);
      await removeResources(podman, this.around.claims.release(this.id, []));
    });
  }

  /** Compares the state with Podman's, after a sign that they may differ. */
  recheck(): void {
    this.#change(async () => {
      if (this.state.kind !== 'ready' && this.state.kind !== 'paused') return;
      try {
        const podman = await this.around.podman();
        const status = (await inspectContainer(podman, this.container))?.status;
        if (status === 'paused') {
          if (this.state.kind === 'ready') this.#become({ kind: 'paused', byUser: true });
        } else if (status !== 'running') {
          await this.#shutDown({ kind: 'stopped', byUser: false });
        } else {
          if (this.state.kind === 'paused') this.#become({ kind: 'ready' });
          await this.#relink(podman);
        }
      } catch (error) {
        await this.#fail(error);
      }
    }).catch(logged(`Checking ${this.id}`));
  }

  #change<T>(task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.#cancel;
    return this.#queue.run(() => {
      if (this.#session.deleting) throw new BerthError('conflict', 'This session is being deleted.');
      return task(signal);
    });
  }

  #become(state: SandboxState): void {
    if (!canBecome(this.state.kind, state.kind)) throw notReady(this.state);
    if (state.kind === 'paused') this.#link?.forgetProbe();
    this.around.sessions.update(this.id, { state });
  }

  async #work(signal: AbortSignal): Promise<Work> {
    this.#podman = await this.around.podman();
    const { home, engine, sessions, claims, runtime } = this.around;
    return {
      ...{ home, engine, sessions, claims, runtime, signal },
      podman: this.#podman,
      session: () => this.#session,
      step: (step) => {
        this.#become({ kind: 'preparing', step });
        this.around.setupOutput(this.id, `${step}…\n`);
      },
      output: (text) => this.around.setupOutput(this.id, text),
    };
  }

  async #bringUp(signal: AbortSignal, { rebuild = false, skipSetup = false } = {}): Promise<void> {
    signal.throwIfAborted();
    this.#become({ kind: 'preparing', step: 'Starting the sandbox' });
    this.#unlink();
    try {
      const work = await this.#work(signal);
      await this.around.prepare(this.id);
      const environment = (!rebuild && this.#session.environment) || (await this.#provision(work, skipSetup));
      work.step('Starting the sandbox');
      this.#watchMounts(
        guardMounts(this.#session.workspace.path, await startSandboxContainer(work, environment)),
      );
      const link = await Link.open(work.podman, this.container);
      this.#become({ kind: 'ready' });
      this.#quickLosses = 0;
      this.#adopt(link);
    } catch (error) {
      await this.#fail(error);
      throw error;
    }
  }

  async #provision(work: Work, skipSetup: boolean) {
    const { podman, claims } = work;
    const earlier = this.#session.environment;
    this.#provisioning = true;
    try {
      if (earlier) await stopContainer(podman, this.container);
      const environment = await provision(work, skipSetup);
      if (earlier) await removeContainer(podman, this.container);
      this.around.sessions.update(this.id, { environment });
      return environment;
    } finally {
      this.#provisioning = false;
      await removeResources(podman, claims.release(this.id, this.#session.environment?.resources ?? []));
    }
  }

  async #thaw(): Promise<void> {
    try {
      const podman = await this.around.podman();
      // A mount may have been knocked away meanwhile; then only a new start restores it.
      if (!this.#guard?.intact()) return;
      await controlContainer(podman, this.container, 'unpause');
      this.#become({ kind: 'ready' });
      await this.#relink(podman);
    } catch (error) {
      log(`Unpausing ${this.id}`, error);
      this.#become({ kind: 'stopped', byUser: false });
    }
  }

  async #shutDown(state: SandboxState): Promise<void> {
    if (!isUp(this.state)) {
      if (this.state.kind === 'stopped' && state.kind === 'stopped' && state.byUser) this.#become(state);
      return;
    }
    this.#unlink();
    try {
      await stopContainer(await this.around.podman(), this.container);
    } finally {
      this.#become(state);
    }
  }

  async #fail(error: unknown): Promise<void> {
    const problem = problemOf(error);
    const resting = problem.code === 'cancelled' && this.#session.environment;
    await this.#shutDown(resting ? { kind: 'stopped', byUser: false } : { kind: 'failed', problem }).catch(
      logged(`Stopping ${this.id}`),
    );
  }

  async #relink(podman: Podman): Promise<void> {
    if (this.#link && !this.#link.lost.aborted) return;
    if (this.#quickLosses >= MAX_QUICK_LOSSES) {
      throw new BerthError('failed', "Something in the sandbox keeps ending Berth's helper.", {
        fix: 'Check what its services run, then start it again.',
      });
    }
    this.#adopt(await Link.open(podman, this.container));
  }

  #adopt(link: Link): void {
    this.#link = link;
    const since = performance.now();
    const onLost = () => {
      if (this.#link !== link) return;
      this.#quickLosses = performance.now() - since < QUICK_LOSS_MS ? this.#quickLosses + 1 : 0;
      this.recheck();
    };
    if (link.lost.aborted) return onLost();
    link.lost.addEventListener('abort', onLost);
    this.around.linked(this.id, link.lost);
  }

  #unlink(): void {
    const link = this.#link;
    this.#link = undefined;
    link?.close();
    for (const watcher of this.#guard?.watchers ?? []) watcher.close();
    this.#guard = undefined;
  }

  #watchMounts({ folders, intact }: ReturnType<typeof guardMounts>): void {
    // Watching restores a mount at once. Where it cannot be had, the check before each call still does.
    const watchers = folders.flatMap((folder) => {
      try {
        return watch(folder, () => this.#restoreMounts()).on('error', () => {});
      } catch {
        return [];
      }
    });
    this.#guard = { intact, watchers };
  }

  #restoreMounts(): void {
    const broken = () => this.state.kind === 'ready' && this.#guard?.intact() === false;
    if (!broken()) return;
    this.#change(async (signal) => {
      if (!broken()) return;
      this.around.setupOutput(
        this.id,
        'A mounted folder was removed on the host. Restarting to restore it.\n',
      );
      await this.#bringUp(signal);
    }).catch(logged(`Restoring the mounts of ${this.id}`));
  }

  async #readyLink(): Promise<Link> {
    this.#restoreMounts();
    // A ready sandbox that is in the middle of a change is judged by how that ends.
    while (this.state.kind === 'ready' && this.#queue.pending()) await this.#queue.pending();
    if (this.state.kind !== 'ready' || !this.#link) throw notReady(this.state);
    return this.#link;
  }
}
