import { steadyNow } from '../common/clock.ts';
import { BerthError, problemOf } from '../common/errors.ts';
import { log, logged } from '../common/log.ts';
import type { Events } from '../model/events.ts';
import type { SandboxState } from '../model/sandboxState.ts';
import { canBecome, isUp, notReady } from '../model/sandboxState.ts';
import type { Session } from '../model/session.ts';
import { requireActive } from '../model/session.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Backend, Capabilities, SetupShortcuts, Task } from './backend.ts';
import { forwardCompanionPorts } from './companions.ts';
import { finishStart } from './finishStart.ts';
import { GuestConnection, GuestKeepsEnding } from './guestConnection.ts';
import { accessThrough } from './handle.ts';
import { Jobs } from './jobs.ts';
import type { Link } from './link.ts';
import type { Machine, MachineListener } from './machine.ts';
import type { Inside, StartSteps } from './startSteps.ts';
import { Troubles } from './troubles.ts';
import { sessionVariables } from './variables.ts';
import { WatchedHandle } from './watchedHandle.ts';

export interface LifecycleNeeds {
  sessions: SessionStore;
  events: Events;
  backend: Backend;
  steps: StartSteps;
  /** A place within the sandbox limit. */
  reserve(): Promise<Disposable>;
  /** Runs when the sandbox starts or its settings change. A failure fails the sandbox. */
  applySettings(): Promise<void>;
}

/** What calls for a further change of state, which has to wait its turn. */
interface Alarms {
  guestLost(): void;
  machineMayBeBroken(): void;
}

/** The steps that take one sandbox from state to state. `Sandbox` sees to it that only one runs at a time. */
export class Lifecycle {
  readonly troubles = new Troubles(
    () => this.session,
    () => this.needs.events.emit('troublesChanged', this.id),
  );
  /** Setup is running, so the workspace is not to be touched. */
  inSetup = false;
  /** A rewind has to end these itself. It ends the other jobs by stopping the sandbox. */
  readonly jobsInMachines = new Jobs();
  #guest: GuestConnection | undefined;
  #backendVariables: Record<string, string> = {};

  constructor(
    private readonly id: string,
    private readonly needs: LifecycleNeeds,
    private readonly alarms: Alarms,
  ) {}

  get session(): Session {
    return this.needs.sessions.get(this.id);
  }

  get state(): SandboxState {
    return this.session.state;
  }

  get machine(): Machine | undefined {
    return this.#guest?.machine;
  }

  get link(): Link | undefined {
    return this.#guest?.link;
  }

  readonly variables = () => sessionVariables(this.session.settings, this.#backendVariables);
  readonly update: Task['update'] = (change) => void this.needs.sessions.update(this.id, change);
  readonly log = (source: string, text: string) =>
    void this.needs.events.emit('sandboxOutput', this.id, source, text);
  readonly output = (text: string) => void this.needs.events.emit('setupOutput', this.id, text);

  get #listener(): MachineListener {
    return { troubles: this.troubles, log: this.log, mayBeBroken: this.alarms.machineMayBeBroken };
  }

  become(state: SandboxState): void {
    const { state: before, stateSince, awakeMs } = this.session;
    if (!canBecome(before.kind, state.kind)) throw notReady(before);
    if (state.kind === 'paused') this.link?.forgetProbe();
    const now = steadyNow();
    const awake = before.kind === 'ready' ? Math.max(0, now - stateSince) : 0;
    this.update({ state, stateSince: now, awakeMs: awakeMs + awake });
  }

  async newTask(signal: AbortSignal): Promise<Task> {
    const { backend } = this.needs;
    this.#backendVariables = (await backend.connect()).variables;
    return {
      backend,
      signal,
      session: () => this.session,
      update: this.update,
      output: this.output,
      step: (step) => {
        this.become({ kind: 'preparing', step });
        this.output(`${step}…\n`);
      },
    };
  }

  /** The machine with a handle that works whatever the sandbox's state is. */
  inside(task: Task): Inside {
    const { machine, link } = this;
    if (!machine || !link) throw notReady(this.state);
    return { task, machine, handle: this.#handleOn(link) };
  }

  #handleOn(link: Link): WatchedHandle {
    return new WatchedHandle(accessThrough(link, this.variables), () => this.session, this.troubles);
  }

  async makeReady(signal: AbortSignal, shortcuts: SetupShortcuts = {}): Promise<void> {
    if (this.state.kind === 'paused') await this.resume();
    if (this.state.kind !== 'ready') await this.startMachine(signal, shortcuts);
  }

  /** Starts a new machine, in place of any that runs. It finishes a rewind, and runs setup where that is needed. */
  async startMachine(
    signal: AbortSignal,
    { rebuild = false, ...shortcuts }: SetupShortcuts & { rebuild?: boolean } = {},
  ): Promise<void> {
    const { backend, steps } = this.needs;
    const { restorer, seeder } = steps;
    signal.throwIfAborted();
    requireActive(this.session);
    if (!canBecome(this.state.kind, 'preparing')) throw notReady(this.state);
    using _ = await this.needs.reserve();
    this.become({ kind: 'preparing', step: 'Starting the sandbox' });
    this.disconnect();
    try {
      requireSupported(this.session, backend.capabilities);
      const task = await this.newTask(signal);
      await this.needs.applySettings();
      const recordBaseline = steps.planBaseline(task);
      if (this.session.restoring) task.step('Bringing back the checkpoint');
      if (this.session.restoring?.placed === false) await this.jobsInMachines.cancel();
      await restorer.files(task);
      await restorer.environment(task);
      if (rebuild || !this.session.environment) {
        const recorded = restorer.recordedEnvironments(this.id);
        this.inSetup = true;
        await backend.prepare(task, { ...shortcuts, seeder, recorded }).finally(() => (this.inSetup = false));
      }
      task.step('Starting the sandbox');
      this.troubles.clear();
      this.#guest = new GuestConnection(await backend.start(task, this.#listener), this.alarms.guestLost);
      await this.connect(async () => {
        const inside = this.inside(task);
        await restorer.layers(inside);
        await finishStart(inside, seeder, this.#listener);
        await recordBaseline(inside.handle);
      });
    } catch (error) {
      await this.failWith(error);
    }
  }

  /** The machine runs; this makes the sandbox ready, with a new guest if the last is gone. */
  async connect(beforeReady?: () => Promise<void>): Promise<void> {
    if (!this.#guest) throw notReady(this.state);
    const { machine } = this.#guest;
    const link = await this.#guest.connect();
    if (link) {
      const handle = this.#handleOn(link);
      void handle.watchMemory(link.lost);
      await forwardCompanionPorts(machine, handle, this.#listener);
      await beforeReady?.();
    }
    if (this.state.kind !== 'ready') this.become({ kind: 'ready' });
    if (link) this.needs.events.emit('guestStarted', this.id, link.lost);
  }

  /** Stops a machine that cannot be frozen. */
  async pause(byUser: boolean, stillDue = () => true): Promise<void> {
    const { machine } = this;
    try {
      if (machine && this.needs.backend.capabilities.freeze) {
        await machine.pause();
        // A hold that was taken meanwhile must not find the sandbox asleep.
        return stillDue() ? this.become({ kind: 'paused', byUser }) : await machine.resume();
      }
    } catch (error) {
      log(`Pausing ${this.id}`, error);
    }
    if (stillDue()) await this.stop({ kind: 'stopped', byUser });
  }

  /** Leaves the sandbox paused if that fails, or if a mount was detached meanwhile; then only a new start helps. */
  async resume(): Promise<void> {
    if (!this.machine?.isIntact()) return;
    try {
      await this.machine.resume();
      await this.connect();
    } catch (error) {
      log(`Unpausing ${this.id}`, error);
    }
  }

  async stop(state: SandboxState): Promise<void> {
    if (!isUp(this.state)) return;
    this.needs.events.emit('sandboxStopping', this.id, state);
    this.disconnect();
    try {
      await this.needs.backend.stop(this.session);
    } finally {
      this.become(state);
    }
  }

  async syncNetwork(): Promise<void> {
    if (!this.machine) return;
    await this.machine.syncNetwork();
    if (!this.troubles.isOffline) this.troubles.clear('network');
  }

  /** Makes the state agree with the backend's. */
  async reconcile(): Promise<void> {
    if (this.state.kind !== 'ready' && this.state.kind !== 'paused') return;
    let reachable = false;
    try {
      await this.needs.backend.connect();
      reachable = true;
      const status = await this.machine?.refreshStatus().catch((error) => {
        // An engine that has just woken may refuse once, and the guest shows that the machine is there.
        if (this.link?.lost.aborted !== false) throw error;
        return 'unknown' as const;
      });
      if (status === 'unknown') return;
      if (status === 'running') await this.connect();
      else if (status !== 'paused') await this.stop({ kind: 'stopped', byUser: false });
      else if (this.state.kind === 'ready') this.become({ kind: 'paused', byUser: true });
    } catch (error) {
      // An engine may still call a machine running for a moment after it was killed. If the cause
      // is another, the next start meets it again and says so.
      if (error instanceof GuestKeepsEnding || !reachable) await this.#fail(error);
      else await this.stop({ kind: 'stopped', byUser: false });
    }
  }

  async #fail(error: unknown): Promise<void> {
    const problem = problemOf(error);
    const onlyCancelled = problem.code === 'cancelled' && this.session.environment;
    await this.stop(onlyCancelled ? { kind: 'stopped', byUser: false } : { kind: 'failed', problem }).catch(
      logged(`Stopping ${this.id}`),
    );
  }

  async failWith(error: unknown): Promise<never> {
    await this.#fail(error);
    throw error;
  }

  /** Ends the guest, and forgets the machine without stopping it. */
  disconnect(): void {
    this.#guest?.close();
    this.#guest = undefined;
  }
}

function requireSupported({ workspace, settings }: Session, can: Capabilities): void {
  if (workspace.kind === 'in-place' && !can.inPlace)
    throw new BerthError('project', 'A session cannot work in place where this one runs.', {
      fix: 'Use a private clone.',
    });
  if (Object.keys(settings.companions).length > 0 && !can.companions)
    throw new BerthError('project', 'Companions cannot run where this session does.', {
      fix: 'Remove them in Edit settings.',
    });
}
