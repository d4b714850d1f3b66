import { steadyNow } from '../common/clock.ts';
import { BerthError, problemOf } from '../common/errors.ts';
import { log, logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import { runMigrate } from '../companions/migrate.ts';
import { planBaseline } from '../deletion/baseline.ts';
import { inspectContainer } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { differences } from '../sessions/proposal.ts';
import type { Session } from '../sessions/session.ts';
import type { Settings } from '../sessions/settings.ts';
import type { Resource } from '../store/claims.ts';
import { removeContainers, removeSandboxContainer, stopRun } from './container.ts';
import { type Inside, type Surroundings, sandboxName, type Work } from './context.ts';
import { companionResources } from './environment.ts';
import type { Handle } from './handle.ts';
import { Holds } from './holds.ts';
import { JobHandle, Jobs, untilCancelled } from './jobs.ts';
import type { Link } from './link.ts';
import { sessionNetwork } from './network.ts';
import { provision, type Shortcuts } from './provision.ts';
import { removeResources } from './reconcile.ts';
import { Run } from './run.ts';
import { canBecome, isUp, notReady, requireActive, type SandboxState } from './state.ts';
import { sessionEnvironment } from './temporary.ts';
import { GuestKeepsEnding } from './tether.ts';
import { Troubles } from './troubles.ts';
import { startUpkeep } from './upkeep.ts';
import { WatchedHandle } from './watchedHandle.ts';

type Job<T> = (handle: Handle, signal: AbortSignal, work: Work) => Promise<T>;

/** One session's sandbox. Its changes of state happen one after another, so a race ends in one true state. */
export class Sandbox {
  readonly holds = new Holds(() => this.around.times());
  readonly troubles = new Troubles(
    () => this.#session,
    () => this.around.troubled(),
  );
  readonly handle: Handle = new WatchedHandle(
    {
      link: () => this.#readyLink(),
      hold: () => this.holds.take('job'),
      env: () => sessionEnvironment(this.#session.settings, this.#podman),
    },
    () => this.#session,
    this.troubles,
  );
  readonly container: string;
  readonly jobs = new Jobs();

  readonly #queue = new Queue();
  /** A rewind ends the others by stopping the sandbox. */
  readonly #jobsInContainers = new Jobs();
  #cancel = new AbortController();
  #podman: Podman | undefined;
  #run: Run | undefined;
  #provisioning = false;
  #closed = false;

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

  get changing(): boolean {
    return this.#queue.pending() !== undefined;
  }

  /** For a wish of the user's: makes the sandbox ready. Rejects with why it failed. */
  start(shortcuts: Shortcuts = {}): Promise<void> {
    return this.#change(async (signal) => {
      await this.#rouse(signal, shortcuts);
      this.holds.note({ type: 'started' });
    });
  }

  /** For a job: starts a sandbox that went down by itself, and leaves any other as it is. */
  async wake(): Promise<void> {
    if (this.#provisioning || !this.#session.environment) return;
    await this.#change(async (signal) => {
      const { state } = this;
      if ((state.kind === 'paused' || state.kind === 'stopped') && !state.byUser) await this.#rouse(signal);
    });
  }

  /** Resolves when every change asked for so far has ended. */
  async settled(): Promise<void> {
    await this.#queue.pending();
  }

  /** Cancels a pull, build or setup, any start that waits behind it, and every job. */
  cancel(): void {
    void this.jobs.cancel();
    this.#cancel.abort();
    this.#cancel = new AbortController();
  }

  /** For a wish of the user's. Jobs do not wake it afterwards. */
  async pause(): Promise<void> {
    if (this.#provisioning) throw notReady(this.state);
    await this.#change(async () => {
      const { state } = this;
      if (state.kind === 'ready') await this.#freeze(true);
      else if (state.kind === 'paused' || state.kind === 'stopped') this.#become({ ...state, byUser: true });
      else throw notReady(state);
    });
  }

  /** Pauses or stops the sandbox, as `due` says once it is this change's turn. */
  rest(due: () => 'paused' | 'stopped' | null): Promise<void> {
    return this.#change(async () => {
      const { state } = this;
      if (state.kind === 'ready' && due() === 'paused') await this.#freeze(false, () => due() !== null);
      if (state.kind === 'paused' && due() === 'stopped')
        await this.#shutDown({ kind: 'stopped', byUser: state.byUser });
    });
  }

  stop(byUser: boolean): Promise<void> {
    const jobs = this.jobs.cancel();
    this.cancel();
    const stopped = this.#queue.run(() => {
      const { state } = this;
      if (state.kind === 'stopped' && byUser) this.#become({ ...state, byUser });
      return this.#shutDown({ kind: 'stopped', byUser: byUser || (state.kind === 'paused' && state.byUser) });
    });
    return stopped.finally(() => jobs);
  }

  /** Restart sandbox: removes the container. The next start makes a new one from what setup left. */
  async discard(): Promise<void> {
    requireActive(this.#session);
    if (this.holds.ledger.turns > 0)
      throw new BerthError('conflict', 'The agent is at work in this sandbox.', {
        fix: 'Stop its turn first.',
      });
    if (!this.#session.environment) throw notReady(this.state);
    this.cancel();
    // Ahead of its turn too, since the change under way may be waiting on a container that hangs.
    const remove = async () => removeSandboxContainer(await this.around.podman(), this.#session);
    if (this.changing) this.#run?.dismissCompanions();
    const early = this.changing && remove().catch(logged(`Removing ${this.container}`));
    await this.#change(async () => {
      this.#cut();
      await early;
      await remove();
      this.#become({ kind: 'stopped', byUser: true, discarded: true });
    });
  }

  /** Runs setup anew and makes a new container. The workspace stays, and so does the old environment if this fails. */
  rebuild(settings: Settings): Promise<void> {
    this.cancel();
    return this.#change(async (signal) => {
      this.around.sessions.update(this.id, { settings });
      await this.#bringUp(signal, { rebuild: true });
      this.holds.note({ type: 'started' });
    });
  }

  /** Applies settings that need no rebuild: services, ports, environment, companions, memory and network mode. */
  configure(change: Partial<Settings>): Promise<void> {
    return this.#change(async (signal) => {
      const before = this.#session.settings;
      const settings = { ...before, ...change };
      const changed = differences(before, settings);
      this.around.sessions.update(this.id, {
        settings,
        ...(changed.includes('network') && { onlineUntil: undefined }),
      });
      if (!isUp(this.state)) return this.around.prepare();
      try {
        // Podman changes the network of a running container only, and services cannot be restarted frozen.
        if (this.state.kind === 'paused') await this.#thaw();
        const work = await this.#work(signal);
        const found = this.state.kind === 'ready' && (await inspectContainer(work.podman, this.container));
        const anew = changed.includes('companions') || changed.includes('memory');
        if (anew || !found || (found.networkless && settings.network !== 'none'))
          return await this.#bringUp(signal);
        await sessionNetwork(work);
        await this.#run?.syncNetwork(work.podman);
        await this.around.prepare();
      } catch (error) {
        // Never go on running in another network mode than the one that is shown.
        await this.#failWith(error);
      }
      this.around.configured(before);
    });
  }

  /** Gives an offline sandbox the network for so long, or with 0 takes it back. The caller keeps the time. */
  connectFor(ms: number): Promise<void> {
    this.around.sessions.update(this.id, { onlineUntil: ms > 0 ? steadyNow() + ms : undefined });
    const apply = async () => this.#run?.syncNetwork(await this.around.podman());
    // A long `migrate` must not keep the network past its time.
    if (this.state.kind === 'preparing' && ms === 0) apply().catch(logged(`Disconnecting ${this.id}`));
    return this.#change(() => apply().catch((error) => this.#failWith(error)));
  }

  /** Runs the `migrate` command again. */
  migrate(): Promise<void> {
    const context = {
      session: () => this.#session,
      sessions: this.around.sessions,
      signal: this.#cancel.signal,
    };
    return runMigrate(context, this.handle, this.troubles, this.around.log);
  }

  /**
   * Runs a job with the sandbox's handle or, if it is down, in a short-lived container with no network. Stopping,
   * restarting, deleting, quitting and the `caller` signal each cancel it, and no change of state waits for it.
   */
  upkeep<T>(job: Job<T>, caller?: AbortSignal): Promise<T> {
    return this.#upkeep(job, caller, () => this.#requireOpen());
  }

  #upkeep<T>(job: Job<T>, caller: AbortSignal | undefined, admit = () => {}): Promise<T> {
    return this.jobs.run(async (signal) => {
      using _ = this.holds.take('job');
      if (this.#provisioning) throw notReady(this.state);
      const open = async () => {
        admit();
        const work = await this.#work(signal);
        if (this.state.kind === 'ready') return { work, container: null };
        await this.around.restorer()?.files(work);
        return { work, container: await startUpkeep(work) };
      };
      const { work, container } = await this.#queue.run(open, '', signal);
      await using _container = container;
      signal.throwIfAborted();
      const run = (until: AbortSignal) =>
        untilCancelled(
          job(new JobHandle(container?.handle ?? this.handle, until), until, { ...work, signal: until }),
          until,
        );
      return await (container ? this.#jobsInContainers.run(run, signal) : run(signal));
    }, caller);
  }

  /**
   * Stops the sandbox and refuses every other start, job and change until the result is disposed. What its own
   * `upkeep` then sees is final, and includes every write that was acknowledged.
   */
  async close(): Promise<Pick<Sandbox, 'upkeep'> & Disposable> {
    this.#requireOpen();
    using closed = new DisposableStack();
    this.#closed = true;
    closed.defer(() => (this.#closed = false));
    await this.stop(false);
    const owned = closed.move();
    return { upkeep: (job, caller) => this.#upkeep(job, caller), [Symbol.dispose]: () => owned.dispose() };
  }

  /** Runs a job in the container, started if need be, while all other calls wait. A `restoring` that it sets follows at once. */
  alone<T>(job: (inside: Inside) => Promise<T>): Promise<T> {
    return this.#change(async (signal) => {
      await this.#rouse(signal);
      const work = await this.#work(signal);
      await this.#connect(work.podman);
      const link = this.#run?.tether.link;
      if (!this.#run || !link) throw notReady(this.state);
      try {
        return await job(this.#run.inside(work, link));
      } finally {
        if (this.#session.restoring) await this.#bringUp(signal);
      }
    });
  }

  /** Frees the container, checkpoints and installed packages of a session that is put away. Reopening it takes a rebuild. */
  shed(): Promise<void> {
    return this.#change(async () => {
      const { status, environment, restoring } = this.#session;
      if (status === 'active' || !environment || restoring) return;
      this.around.restorer()?.forget(this.id);
      // A database is work, and no rebuild brings it back.
      const resources = companionResources(environment);
      await this.#removeFromPodman(resources);
      this.around.sessions.update(this.id, { environment: { ...environment, resources, shared: [] } });
    });
  }

  /** Removes all that this session has in Podman. Nothing can start it afterwards. */
  destroy(): Promise<void> {
    const jobs = this.jobs.cancel();
    this.cancel();
    return this.#queue.run(async () => {
      await jobs;
      await this.around.podman();
      this.around.sessions.update(this.id, { deleting: true });
      await this.#removeFromPodman();
    });
  }

  /** Compares the state with Podman's, after a sign that they may differ. */
  recheck(): void {
    this.#change(async () => {
      if (this.state.kind !== 'ready' && this.state.kind !== 'paused') return;
      let reachable = false;
      try {
        const podman = await this.around.podman();
        reachable = true;
        const found = await inspectContainer(podman, this.container).catch((error) => {
          // An engine that has just woken may refuse once, and the guest shows that the container is there.
          if (this.#run?.tether.link?.lost.aborted !== false) throw error;
        });
        if (found === undefined) return;
        const status = found?.status;
        if (status === 'running' || status === 'paused') await this.#run?.follow(podman, status);
        if (status === 'running') await this.#connect(podman);
        else if (status !== 'paused') await this.#shutDown({ kind: 'stopped', byUser: false });
        else if (this.state.kind === 'ready') this.#become({ kind: 'paused', byUser: true });
      } catch (error) {
        // Podman still calls a container running for a moment after it was killed. If the cause
        // is another, the next start meets it again and says so.
        if (error instanceof GuestKeepsEnding || !reachable) await this.#fail(error);
        else await this.#shutDown({ kind: 'stopped', byUser: false });
      }
    }).catch(logged(`Checking ${this.id}`));
  }

  #change<T>(task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.#cancel;
    return this.#queue.run(() => {
      this.#requireOpen();
      return task(signal);
    });
  }

  #requireOpen(): void {
    if (this.#closed || this.#session.deleting)
      throw new BerthError('conflict', 'This session is being deleted.');
  }

  #become(state: SandboxState): void {
    const { state: before, stateSince, awakeMs } = this.#session;
    if (!canBecome(before.kind, state.kind)) throw notReady(before);
    if (state.kind === 'paused') this.#run?.tether.link?.forgetProbe();
    const now = steadyNow();
    const awake = before.kind === 'ready' ? Math.max(0, now - stateSince) : 0;
    this.around.sessions.update(this.id, { state, stateSince: now, awakeMs: awakeMs + awake });
  }

  async #work(signal: AbortSignal): Promise<Work> {
    this.#podman = await this.around.podman();
    const { home, engine, sessions, claims, runtime, setupOutput } = this.around;
    return {
      ...{ home, engine, sessions, claims, runtime, signal },
      podman: this.#podman,
      session: () => this.#session,
      output: setupOutput,
      step: (step) => {
        this.#become({ kind: 'preparing', step });
        setupOutput(`${step}…\n`);
      },
    };
  }

  async #rouse(signal: AbortSignal, shortcuts: Shortcuts = {}): Promise<void> {
    if (this.state.kind === 'paused') await this.#thaw();
    if (this.state.kind !== 'ready') await this.#bringUp(signal, shortcuts);
  }

  async #bringUp(
    signal: AbortSignal,
    { rebuild = false, ...shortcuts }: Shortcuts & { rebuild?: boolean } = {},
  ): Promise<void> {
    signal.throwIfAborted();
    requireActive(this.#session);
    if (!canBecome(this.state.kind, 'preparing')) throw notReady(this.state);
    using _ = await this.around.reserve();
    this.#become({ kind: 'preparing', step: 'Starting the sandbox' });
    this.#cut();
    try {
      const work = await this.#work(signal);
      await this.around.prepare();
      const recordBaseline = planBaseline(work);
      const restorer = this.around.restorer();
      if (this.#session.restoring) work.step('Bringing back the checkpoint');
      if (this.#session.restoring?.placed === false) await this.#jobsInContainers.cancel();
      await restorer?.files(work);
      await restorer?.environment(work);
      if (rebuild || !this.#session.environment) {
        this.#provisioning = true;
        await provision(work, shortcuts, restorer?.needs(this.id) ?? []).finally(
          () => (this.#provisioning = false),
        );
      }
      work.step('Starting the sandbox');
      this.#run = await Run.start(work, {
        troubles: this.troubles,
        log: this.around.log,
        linkLost: () => this.recheck(),
        mountsTouched: () => this.#restoreMounts(),
      });
      await this.#connect(work.podman, async (run, link) => {
        const inside = run.inside(work, link);
        await restorer?.layers(inside);
        await run.settle(link);
        await recordBaseline(inside.handle);
      });
    } catch (error) {
      await this.#failWith(error);
    }
  }

  /** The container runs; this makes the sandbox ready, with a new guest if the last is gone. */
  async #connect(podman: Podman, first?: (run: Run, link: Link) => Promise<void>): Promise<void> {
    const link = await this.#run?.connect(podman);
    if (link && this.#run) await first?.(this.#run, link);
    if (this.state.kind !== 'ready') this.#become({ kind: 'ready' });
    if (link) this.around.linked(link.lost);
  }

  async #freeze(byUser: boolean, stillDue = () => true): Promise<void> {
    try {
      const podman = await this.around.podman();
      await this.#run?.control(podman, 'pause');
      // A hold that was taken meanwhile must not find the sandbox asleep.
      if (stillDue()) this.#become({ kind: 'paused', byUser });
      else await this.#run?.control(podman, 'unpause');
    } catch (error) {
      // Rootless Podman cannot freeze without cgroup v2 and systemd.
      log(`Pausing ${this.id}`, error);
      if (stillDue()) await this.#shutDown({ kind: 'stopped', byUser });
    }
  }

  /** Leaves the sandbox paused if that fails, or if a mount was knocked away meanwhile; then only a new start helps. */
  async #thaw(): Promise<void> {
    if (!this.#run?.tether.mounts.intact()) return;
    try {
      const podman = await this.around.podman();
      await this.#run.control(podman, 'unpause');
      await this.#connect(podman);
    } catch (error) {
      log(`Unpausing ${this.id}`, error);
    }
  }

  async #shutDown(state: SandboxState): Promise<void> {
    if (!isUp(this.state)) return;
    this.#cut();
    try {
      await stopRun(await this.around.podman(), this.#session);
    } finally {
      this.#become(state);
    }
  }

  async #removeFromPodman(keep: Resource[] = []): Promise<void> {
    const podman = await this.around.podman();
    this.#cut();
    await removeContainers(podman, this.#session);
    if (isUp(this.state)) this.#become({ kind: 'stopped', byUser: true });
    await removeResources(podman, this.around.claims.release(this.id, keep));
  }

  async #fail(error: unknown): Promise<void> {
    const problem = problemOf(error);
    const resting = problem.code === 'cancelled' && this.#session.environment;
    await this.#shutDown(resting ? { kind: 'stopped', byUser: false } : { kind: 'failed', problem }).catch(
      logged(`Stopping ${this.id}`),
    );
  }

  async #failWith(error: unknown): Promise<never> {
    await this.#fail(error);
    throw error;
  }

  #cut(): void {
    this.#run?.cut();
    this.#run = undefined;
  }

  #restoreMounts(): void {
    const broken = () => this.state.kind === 'ready' && this.#run?.tether.mounts.intact() === false;
    if (!broken()) return;
    this.#change(async (signal) => {
      if (!broken()) return;
      this.around.setupOutput('A mounted folder was removed on the host. Restarting to restore it.\n');
      await this.#bringUp(signal);
    }).catch(logged(`Restoring the mounts of ${this.id}`));
  }

  async #readyLink(): Promise<Link> {
    this.#restoreMounts();
    // A ready sandbox that is in the middle of a change is judged by how that ends.
    while (this.state.kind === 'ready' && this.changing) await this.#queue.pending();
    const link = this.#run?.tether.link;
    if (this.state.kind !== 'ready' || !link) throw notReady(this.state);
    return link;
  }
}
