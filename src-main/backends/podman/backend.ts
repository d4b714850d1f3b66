import { logged } from '../../common/log.ts';
import type { Environment } from '../../model/environment.ts';
import type { Events } from '../../model/events.ts';
import type { Resource } from '../../model/seal.ts';
import type { Session } from '../../model/session.ts';
import type {
  Backend,
  BackendInfo,
  Environments,
  JobMachine,
  Preparation,
  Task,
  Workspaces,
} from '../../sandbox/backend.ts';
import type { Machine, MachineListener } from '../../sandbox/machine.ts';
import type { Maintenance } from '../../sandbox/maintenance.ts';
import { ClaimStore } from '../../store/claims.ts';
import type { Database } from '../../store/database.ts';
import type { Home } from '../../store/home.ts';
import type { PreferenceStore } from '../../store/preferences.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { openData, openRemainingData } from './companionData.ts';
import { removeContainers, removeSandboxContainer, stopContainers } from './container.ts';
import { measureDiskUse } from './diskUse.ts';
import { diagnose } from './doctor.ts';
import type { Podman } from './engine/engine.ts';
import { Engine } from './engine/engine.ts';
import { sandboxName } from './engine/labels.ts';
import { createMissingMachine, missingMachine } from './engine/newMachine.ts';
import { holdVolumes } from './engine/volumes.ts';
import { companionResources, environmentOf, pack, unpack } from './environment.ts';
import { PodmanEnvironments } from './environments.ts';
import { removeLeftovers } from './leftovers.ts';
import { PodmanMachine } from './machine.ts';
import { provision } from './provision.ts';
import { reconcile, removeResources } from './reconcile.ts';
import { Relocation } from './relocation.ts';
import { Runtime } from './runtime.ts';
import { removeUnusedStandIns } from './standIns.ts';
import type { PodmanTask } from './task.ts';
import { variablesFor } from './temporary.ts';
import { startRestoringContainer, startWorkspaceContainer } from './workspaceContainer.ts';
import { LocalWorkspaces } from './workspaces.ts';

interface Needs {
  home: Home;
  db: Database;
  sessions: SessionStore;
  preferences: PreferenceStore;
  events: Events;
}

/** Runs sandboxes in containers of this computer's Podman. */
export class PodmanBackend implements Backend {
  readonly capabilities = { freeze: true, inPlace: true, companions: true };
  readonly environments: Environments;
  readonly workspaces: Workspaces;
  readonly maintenance: Maintenance;
  readonly #engine: Engine;
  readonly #claims: ClaimStore;
  readonly #runtime: Runtime;
  readonly #relocation: Relocation;
  readonly #volumesHeld: Promise<void>;
  #reconciled: Promise<void> | undefined;
  #relocated: boolean;

  constructor(private readonly needs: Needs) {
    const { home, sessions, preferences, events } = needs;
    const claims = new ClaimStore(needs.db);
    const podman = this.#podman;
    this.#claims = claims;
    this.#engine = new Engine(home);
    this.#runtime = new Runtime(preferences);
    this.#relocation = new Relocation({ ...needs, claims });
    this.#relocated = !this.#relocation.pending;
    this.environments = new PodmanEnvironments({ claims, podman, podmanTask: (task) => this.#task(task) });
    this.workspaces = new LocalWorkspaces({ home, sessions, podman });
    this.maintenance = {
      diagnose: () => diagnose(podman),
      measure: async () => measureDiskUse(await podman(), sessions, claims),
      removeLeftovers: async () => removeLeftovers(await podman(), sessions, claims),
      missingMachine,
      createMissingMachine,
    };

    this.#engine.on('resumed', () => events.emit('backendResumed'));
    this.#engine.on('container', ({ action, container }) => {
      if (action !== 'pause' && action !== 'unpause') return;
      const session = sessions.all().find(({ id }) => sandboxName(home, id) === container);
      if (session) events.emit('machineChanged', session.id, action === 'pause' ? 'paused' : 'running');
    });
    const tidy = async () => {
      // Nothing tells which of them a session needs whose record cannot be read.
      if (sessions.unreadable().length === 0)
        await removeUnusedStandIns(home, () => sessions.all()).catch(logged('Removing stand-ins'));
    };
    events.on('sessionChanged', (id) => sessions.has(id) || tidy());
    void tidy();
    // An earlier version held none, and a holder can be removed by hand.
    this.#volumesHeld = podman().then(holdVolumes).catch(logged('Keeping volumes from a prune'));
  }

  /** Podman, once what an earlier process left has been put in order. */
  readonly #podman = async (): Promise<Podman> => {
    const podman = await this.#engine.connect();
    this.#reconciled ??= this.#reconcile(podman).catch((error) => {
      this.#reconciled = undefined;
      throw error;
    });
    await this.#reconciled;
    return podman;
  };

  async #reconcile(podman: Podman): Promise<void> {
    await this.#relocation.finish(podman);
    const records = { sessions: this.needs.sessions, claims: this.#claims, runtime: this.#runtime };
    await reconcile(podman, records, await this.#relocation.predecessors(podman));
    this.#relocated = true;
  }

  async #task(task: Task): Promise<PodmanTask> {
    return {
      ...task,
      podman: await this.#podman(),
      home: this.needs.home,
      claims: this.#claims,
      runtime: this.#runtime,
    };
  }

  async connect(): Promise<BackendInfo> {
    const podman = await this.#podman();
    const { version, rootless, memoryBytes } = podman.facts;
    return { version, rootless, memoryBytes, variables: variablesFor(podman), details: podman.facts };
  }

  /** Without Podman, nothing can use the images and volumes that the records name. */
  async recordsAreCurrent(): Promise<void> {
    if (!this.#relocated) await this.#podman().catch(() => {});
  }

  async prepare(task: Task, preparation: Preparation): Promise<void> {
    await provision(await this.#task(task), preparation);
  }

  async start(task: Task, listener: MachineListener): Promise<Machine> {
    return PodmanMachine.start(await this.#task(task), this.#podman, listener);
  }

  async stop(session: Session): Promise<void> {
    await stopContainers(await this.#podman(), session);
  }

  async discard(session: Session): Promise<void> {
    await removeSandboxContainer(await this.#podman(), session);
  }

  async free(session: Session): Promise<Environment | null> {
    const environment = environmentOf(session);
    // A database is work, and no rebuild brings it back.
    const resources = companionResources(environment);
    await this.remove(session, resources);
    return environment && pack({ ...environment, resources, shared: [] });
  }

  async remove(session: Session, keep: Resource[] = []): Promise<void> {
    const podman = await this.#podman();
    await removeContainers(podman, session);
    await removeResources(podman, this.#claims.release(session.id, keep));
  }

  async startJobMachine(given: Task, recorded?: Environment): Promise<JobMachine> {
    const task = await this.#task(given);
    return recorded ? startRestoringContainer(task, unpack(recorded)) : startWorkspaceContainer(task);
  }

  async openCompanionData(task: Task): Promise<JobMachine | null> {
    const environment = environmentOf(task.session());
    // Most sessions have none, and their checkpoints need not wait for Podman.
    if (!environment || companionResources(environment).length === 0) return null;
    return openData(await this.#task(task), environment);
  }

  async openRemainingData(task: Task, names: string[]) {
    return openRemainingData(await this.#task(task), names);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#volumesHeld;
    await this.#reconciled?.catch(() => {});
    await this.#engine[Symbol.asyncDispose]();
  }
}
