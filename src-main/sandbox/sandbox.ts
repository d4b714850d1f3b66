import { on } from 'node:events';
import { steadyNow } from '../common/clock.ts';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import { isUp, notReady, type SandboxState } from '../model/sandboxState.ts';
import type { Session } from '../model/session.ts';
import { requireActive } from '../model/session.ts';
import type { Settings } from '../model/settings.ts';
import { differences } from '../model/settings.ts';
import type { Backend, SetupShortcuts } from './backend.ts';
import type { Handle } from './handle.ts';
import type { Times } from './holdRules.ts';
import { Holds } from './holds.ts';
import type { Job } from './jobs.ts';
import { JobHandle, Jobs, untilCancelled } from './jobs.ts';
import type { LifecycleNeeds } from './lifecycle.ts';
import { Lifecycle } from './lifecycle.ts';
import type { Link } from './link.ts';
import type { Machine } from './machine.ts';
import { runMigrate } from './migrate.ts';
import type { Inside } from './startSteps.ts';
import type { Troubles } from './troubles.ts';
import { WatchedHandle } from './watchedHandle.ts';

/** One session's sandbox. Its changes of state happen one after another, so a race ends in one true state. */
export class Sandbox {
  readonly holds: Holds;
  readonly handle: Handle;
  readonly jobs = new Jobs();
  readonly #lifecycle: Lifecycle;
  readonly #queue = new Queue();
  #cancel = new AbortController();
  #closed = false;

  constructor(
    readonly id: string,
    private readonly needs: LifecycleNeeds & { times(): Times },
  ) {
    this.holds = new Holds(needs.times);
    this.#lifecycle = new Lifecycle(id, needs, {
      guestLost: () => this.recheck(),
      machineMayBeBroken: () => this.#restoreMounts(),
    });
    const access = {
      link: () => this.#readyLink(),
      hold: () => this.holds.take('job'),
      env: this.#lifecycle.variables,
    };
    this.handle = new WatchedHandle(access, () => this.session, this.troubles);
  }

  get backend(): Backend {
    return this.needs.backend;
  }

  get troubles(): Troubles {
    return this.#lifecycle.troubles;
  }

  /** There is one while the sandbox is ready or paused. */
  get machine(): Machine | undefined {
    return this.#lifecycle.machine;
  }

  get session(): Session {
    return this.#lifecycle.session;
  }

  get state(): SandboxState {
    return this.session.state;
  }

  get changing(): boolean {
    return this.#queue.pending() !== undefined;
  }

  /** Makes the sandbox ready because the user asked for it. Rejects with why it failed. */
  start(shortcuts: SetupShortcuts = {}): Promise<void> {
    return this.#change(async (signal) => {
      await this.#lifecycle.makeReady(signal, shortcuts);
      this.holds.note({ type: 'started' });
    });
  }

  /** For a job: starts a sandbox that went down by itself, and leaves any other as it is. */
  async wake(): Promise<void> {
    if (this.#lifecycle.inSetup || !this.session.environment) return;
    await this.#change(async (signal) => {
      const { state } = this;
      if ((state.kind === 'paused' || state.kind === 'stopped') && !state.byUser)
        await this.#lifecycle.makeReady(signal);
    });
  }

  /** Yields steps and setup's output as they happen. */
  async *progress(signal?: AbortSignal): AsyncGenerator<string> {
    for await (const [id, text] of on(this.needs.events, 'setupOutput', { signal }))
      if (id === this.id) yield text;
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

  /** Pauses it because the user asked. Jobs do not wake it afterwards. */
  async pause(): Promise<void> {
    if (this.#lifecycle.inSetup) throw notReady(this.state);
    await this.#change(async () => {
      const { state } = this;
      if (state.kind === 'ready') await this.#lifecycle.pause(true);
      else if (state.kind === 'paused' || state.kind === 'stopped')
        this.#lifecycle.become({ ...state, byUser: true });
      else throw notReady(state);
    });
  }

  /** Pauses or stops the sandbox, as `due` says once it is this change's turn. */
  sleep(due: () => 'paused' | 'stopped' | null): Promise<void> {
    return this.#change(async () => {
      const { state } = this;
      if (state.kind === 'ready' && due() === 'paused')
        await this.#lifecycle.pause(false, () => due() !== null);
      if (state.kind === 'paused' && due() === 'stopped')
        await this.#lifecycle.stop({ kind: 'stopped', byUser: state.byUser });
    });
  }

  stop(byUser: boolean): Promise<void> {
    const jobs = this.jobs.cancel();
    this.cancel();
    const stopped = this.#queue.run(() => {
      const { state } = this;
      if (state.kind === 'stopped' && byUser) this.#lifecycle.become({ ...state, byUser });
      return this.#lifecycle.stop({
        kind: 'stopped',
        byUser: byUser || (state.kind === 'paused' && state.byUser),
      });
    });
    return stopped.finally(() => jobs);
  }

  /** Restart sandbox: removes the machine. The next start makes a new one from what setup left. */
  async removeMachine(): Promise<void> {
    requireActive(this.session);
    if (this.holds.state.turns > 0)
      throw new BerthError('conflict', 'The agent is at work in this sandbox.', {
        fix: 'Stop its turn first.',
      });
    if (!this.session.environment) throw notReady(this.state);
    this.cancel();
    // It is also removed at once, since the change under way may be waiting on a machine that hangs.
    const remove = () => this.backend.discard(this.session);
    if (this.changing) this.machine?.expectStop();
    const early = this.changing && remove().catch(logged(`Removing the machine of ${this.id}`));
    await this.#change(async () => {
      this.#lifecycle.disconnect();
      await early;
      await remove().catch((error) => this.#lifecycle.failWith(error));
      this.#lifecycle.become({ kind: 'stopped', byUser: true, discarded: true });
    });
  }

  /** Runs setup anew and makes a new machine. The workspace stays, and so does the old environment if this fails. */
  rebuild(settings: Settings): Promise<void> {
    this.cancel();
    return this.#change(async (signal) => {
      this.#lifecycle.update({ settings });
      await this.#lifecycle.startMachine(signal, { rebuild: true });
      this.holds.note({ type: 'started' });
    });
  }

  /** Applies settings that need no rebuild: services, ports, environment, companions, memory and network mode. */
  configure(change: Partial<Settings>): Promise<void> {
    return this.#change(async (signal) => {
      const before = this.session.settings;
      const settings = { ...before, ...change };
      const changed = differences(before, settings);
      this.#lifecycle.update({
        settings,
        ...(changed.includes('network') && { onlineUntil: undefined }),
      });
      if (!isUp(this.state)) return this.needs.applySettings();
      try {
        // Services cannot be restarted while they are frozen.
        if (this.state.kind === 'paused') await this.#lifecycle.resume();
        const needsNewMachine = changed.includes('companions') || changed.includes('memory');
        if (needsNewMachine || this.state.kind !== 'ready' || !(await this.machine?.prepareNetwork()))
          return await this.#lifecycle.startMachine(signal);
        await this.#lifecycle.syncNetwork();
        await this.needs.applySettings();
      } catch (error) {
        // Never go on running in another network mode than the one that is shown.
        await this.#lifecycle.failWith(error);
      }
      this.needs.events.emit('sandboxConfigured', this.id, before);
    });
  }

  /** Gives an offline sandbox the network for so long, or with 0 takes it back. The caller keeps the time. */
  connectFor(ms: number): Promise<void> {
    this.#lifecycle.update({ onlineUntil: ms > 0 ? steadyNow() + ms : undefined });
    const apply = () => this.#lifecycle.syncNetwork();
    // A long `migrate` must not keep the network past its time.
    if (this.state.kind === 'preparing' && ms === 0) apply().catch(logged(`Disconnecting ${this.id}`));
    return this.#change(() => apply().catch((error) => this.#lifecycle.failWith(error)));
  }

  /** Runs the `migrate` command again. */
  async migrate(): Promise<void> {
    await this.wake();
    const { update, log } = this.#lifecycle;
    const task = { session: () => this.session, update, signal: this.#cancel.signal };
    return runMigrate(task, this.handle, this.troubles, log);
  }

  /**
   * Runs a job with the sandbox's handle or, if it is down, in a short-lived machine with no network. Stopping,
   * restarting, deleting, quitting and the `caller` signal each cancel it, and no change of state waits for it.
   */
  runJob<T>(job: Job<T>, caller?: AbortSignal): Promise<T> {
    return this.#runJob(job, caller, () => this.#requireOpen());
  }

  #runJob<T>(job: Job<T>, caller: AbortSignal | undefined, admit = () => {}): Promise<T> {
    return this.jobs.run(async (signal) => {
      using _ = this.holds.take('job');
      if (this.#lifecycle.inSetup) throw notReady(this.state);
      const open = async () => {
        admit();
        const task = await this.#lifecycle.newTask(signal);
        if (this.state.kind === 'ready') return { task, machine: null };
        await this.needs.steps.restorer.files(task);
        return { task, machine: await this.backend.startJobMachine(task) };
      };
      const { task, machine } = await this.#queue.run(open, '', signal);
      await using _machine = machine;
      signal.throwIfAborted();
      const run = (until: AbortSignal) =>
        untilCancelled(
          job(new JobHandle(machine?.handle ?? this.handle, until), until, { ...task, signal: until }),
          until,
        );
      return await (machine ? this.#lifecycle.jobsInMachines.run(run, signal) : run(signal));
    }, caller);
  }

  /**
   * Stops the sandbox and refuses every other start, job and change until the result is disposed. What its own
   * `runJob` then sees is final, and includes every write that was acknowledged.
   */
  async close(): Promise<Pick<Sandbox, 'runJob'> & Disposable> {
    this.#requireOpen();
    using closed = new DisposableStack();
    this.#closed = true;
    closed.defer(() => (this.#closed = false));
    await this.stop(false);
    const owned = closed.move();
    return { runJob: (job, caller) => this.#runJob(job, caller), [Symbol.dispose]: () => owned.dispose() };
  }

  /** Runs a job in the machine, started if need be, while all other calls wait. A `restoring` that it sets follows at once. */
  exclusively<T>(job: (inside: Inside) => Promise<T>): Promise<T> {
    return this.#change(async (signal) => {
      await this.#lifecycle.makeReady(signal);
      const task = await this.#lifecycle.newTask(signal);
      await this.#lifecycle.connect();
      try {
        return await job(this.#lifecycle.inside(task));
      } finally {
        if (this.session.restoring) await this.#lifecycle.startMachine(signal);
      }
    });
  }

  /** Frees the machine, checkpoints and installed packages of a session that is put away. Reopening it takes a rebuild. */
  freeStorage(): Promise<void> {
    return this.#change(async () => {
      const { status, environment, restoring } = this.session;
      if (status === 'active' || !environment || restoring) return;
      this.needs.steps.restorer.dropCheckpoints(this.id);
      const left = await this.#removeMachine(() => this.backend.free(this.session));
      this.#lifecycle.update({ environment: left });
    });
  }

  /** Removes all that this session has in the backend. Nothing can start it afterwards. */
  destroy(): Promise<void> {
    const jobs = this.jobs.cancel();
    this.cancel();
    return this.#queue.run(async () => {
      await jobs;
      await this.backend.connect();
      this.#lifecycle.update({ deleting: true });
      await this.#removeMachine(() => this.backend.remove(this.session));
    });
  }

  /** Compares the state with the backend's, after a sign that they may differ. */
  recheck(): void {
    this.#change(() => this.#lifecycle.reconcile()).catch(logged(`Checking ${this.id}`));
  }

  #change<T>(task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.#cancel;
    return this.#queue.run(() => {
      this.#requireOpen();
      return task(signal);
    });
  }

  #requireOpen(): void {
    if (this.#closed || this.session.deleting)
      throw new BerthError('conflict', 'This session is being deleted.');
  }

  async #removeMachine<T>(remove: () => Promise<T>): Promise<T> {
    this.#lifecycle.disconnect();
    try {
      return await remove();
    } finally {
      if (isUp(this.state)) this.#lifecycle.become({ kind: 'stopped', byUser: true });
    }
  }

  #restoreMounts(): void {
    const broken = () => this.state.kind === 'ready' && this.machine?.isIntact() === false;
    if (!broken()) return;
    this.#change(async (signal) => {
      if (!broken()) return;
      this.#lifecycle.output('A mounted folder was removed on the host. Restarting to restore it.\n');
      await this.#lifecycle.startMachine(signal);
    }).catch(logged(`Restoring the mounts of ${this.id}`));
  }

  async #readyLink(): Promise<Link> {
    this.#restoreMounts();
    // A ready sandbox that is in the middle of a change is judged by how that ends.
    while (this.state.kind === 'ready' && this.changing) await this.#queue.pending();
    const { link } = this.#lifecycle;
    if (this.state.kind !== 'ready' || !link) throw notReady(this.state);
    return link;
  }
}
