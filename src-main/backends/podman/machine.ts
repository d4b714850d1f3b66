import type { FSWatcher } from 'node:fs';
import { watch } from 'node:fs';
import { BerthError } from '../../common/errors.ts';
import { logged } from '../../common/log.ts';
import { dataLost } from '../../model/environment.ts';
import { inWorkspace } from '../../protocol/layout.ts';
import type { Dial } from '../../sandbox/link.ts';
import type { Layers, Machine, MachineListener, Pty, TerminalSize } from '../../sandbox/machine.ts';
import { companionContainers } from './companionContainers.ts';
import { companionsThatLostData, ensureCompanions } from './companionData.ts';
import { Companions } from './companions.ts';
import { startSandboxContainer } from './container.ts';
import { dialContainer } from './dial.ts';
import { containerStats, controlContainer, inspectContainer, stopContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { sandboxName } from './engine/labels.ts';
import { containerLayer, volumeCreated } from './engine/layers.ts';
import type { Mount } from './engine/spec.ts';
import { holdVolumes } from './engine/volumes.ts';
import type { PodmanEnvironment } from './environment.ts';
import { environmentLost, environmentOf, pack } from './environment.ts';
import { GuestSocket } from './guestSocket.ts';
import { limitsFor } from './limits.ts';
import { guardMounts } from './mounts.ts';
import { isConnected, sessionNetwork, setNetwork } from './network.ts';
import { openPty } from './pty.ts';
import { spareGit } from './spareGit.ts';
import type { PodmanTask } from './task.ts';

/** One run of a sandbox's container together with its companions. */
export class PodmanMachine implements Machine {
  readonly privateFolders: string[];
  readonly #container: string;
  readonly #guard: ReturnType<typeof guardMounts>;
  readonly #group: Companions;
  readonly #socket: GuestSocket;
  readonly #watchers: FSWatcher[];
  /** Asking Podman takes longer than a small checkpoint, and the answer holds for the whole run. */
  #layers: (Omit<Layers, 'environment'> & { image: string }) | undefined;

  private constructor(
    private readonly task: PodmanTask,
    /** Podman may have been found anew since the start. */
    private readonly podman: () => Promise<Podman>,
    started: {
      guard: ReturnType<typeof guardMounts>;
      mounts: Mount[];
      group: Companions;
      socket: GuestSocket;
    },
    listener: MachineListener,
  ) {
    const { id, environment } = task.session();
    this.#container = sandboxName(task.home, id);
    this.#guard = started.guard;
    this.#group = started.group;
    this.#socket = started.socket;
    this.privateFolders = (environment?.privateFolders ?? []).filter((folder) =>
      started.mounts.some(({ target }) => target === inWorkspace(folder)),
    );
    // Watching restores a mount at once. Where it cannot be had, the check before each call still does.
    // A burst of changes gets one check, or a program that keeps writing would leave no time for anything else.
    let check: NodeJS.Immediate | undefined;
    const checkSoon = () =>
      (check ??= setImmediate(() => {
        check = undefined;
        listener.mayBeBroken();
      }));
    this.#watchers = started.guard.folders.flatMap((folder) => {
      try {
        return watch(folder, checkSoon).on('error', () => {});
      } catch {
        return [];
      }
    });
  }

  static async start(
    task: PodmanTask,
    podman: () => Promise<Podman>,
    listener: MachineListener,
  ): Promise<Machine> {
    const { id, workspace } = task.session();
    const environment = await updateEnvironment(task);
    const held = holdVolumes(task.podman).catch(logged('Keeping volumes from a prune'));
    const mounts = await startSandboxContainer(task, environment).finally(() => held);
    const guard = guardMounts(workspace.path, mounts);
    const group = new Companions(sandboxName(task.home, id), listener);
    await group.start(task, environment);
    const socket = await GuestSocket.open(task.podman, id);
    return new PodmanMachine(task, podman, { guard, mounts, group, socket }, listener);
  }

  get companions() {
    return this.#group.members;
  }

  readonly dial: Dial = async (ending, onStderr) =>
    dialContainer(
      await this.podman(),
      this.#container,
      this.#socket.isOpen ? this.#socket : undefined,
    )(ending, onStderr);

  async openTerminal(argv: string[], env: string[], size: TerminalSize): Promise<Pty> {
    return openPty(await this.podman(), this.#container, argv, env, size);
  }

  /** The companions are awake whenever the sandbox is. */
  async pause(): Promise<void> {
    const podman = await this.podman();
    await controlContainer(podman, this.#container, 'pause');
    await this.#group.control(podman, 'pause');
  }

  async resume(): Promise<void> {
    const podman = await this.podman();
    await this.#group.control(podman, 'unpause');
    await controlContainer(podman, this.#container, 'unpause');
  }

  async kill(): Promise<void> {
    await stopContainer(await this.podman(), this.#container);
  }

  async refreshStatus() {
    const podman = await this.podman();
    const status = (await inspectContainer(podman, this.#container))?.status;
    if (status !== 'running' && status !== 'paused') return 'stopped';
    await this.#group.control(podman, status === 'paused' ? 'pause' : 'unpause');
    return status;
  }

  isIntact(): boolean {
    return this.#guard.intact();
  }

  async prepareNetwork(): Promise<boolean> {
    const podman = await this.podman();
    const found = await inspectContainer(podman, this.#container);
    if (!found || (found.networkless && this.task.session().settings.network !== 'none')) return false;
    await sessionNetwork({ ...this.task, podman });
    return true;
  }

  /** Podman cannot change the network of a frozen container. */
  async syncNetwork(): Promise<void> {
    const podman = await this.podman();
    const found = await inspectContainer(podman, this.#container);
    if (!found?.live) return;
    if (found.status === 'paused') await this.resume();
    await setNetwork(podman, found, isConnected(this.task.session()) ? this.#container : null);
    if (found.status === 'paused') await this.pause();
  }

  async usage() {
    return containerStats(await this.podman(), this.#container).catch(() => null);
  }

  async bytesWrittenByCompanions(): Promise<number> {
    const podman = await this.podman();
    let total = 0;
    for (const name of companionContainers(podman, this.task.session()))
      total += (await containerStats(podman, name).catch(() => null))?.writtenBytes ?? 0;
    return total;
  }

  async layers(): Promise<Layers> {
    const environment = environmentOf(this.task.session());
    if (!environment) throw environmentLost();
    const { image, ...layers } = (this.#layers ??= await this.#readLayers(environment));
    return { ...layers, environment: pack({ ...environment, recordedImage: image }) };
  }

  async #readLayers(environment: PodmanEnvironment) {
    const podman = await this.podman();
    const [{ image, since }, folders] = await Promise.all([
      containerLayer(podman, this.#container),
      Promise.all(
        environment.folders
          .filter(({ path }) => this.privateFolders.includes(path))
          .map(async ({ path, upper, sealed }) => ({
            path,
            since: sealed ? await volumeCreated(podman, upper) : 0,
          })),
      ),
    ]);
    return { image, rootSince: since, folders };
  }

  async pauseCompanions() {
    return this.#group.pauseForNow(await this.podman());
  }

  expectStop(): void {
    this.#group.expectStop();
  }

  detach(): void {
    this.#group.expectStop();
    this.#socket.close();
    for (const watcher of this.#watchers) watcher.close();
  }
}

/** Brings the environment's record up to date with the settings that need no rebuild. */
async function updateEnvironment(task: PodmanTask): Promise<PodmanEnvironment> {
  const { id, settings } = task.session();
  const before = environmentOf(task.session());
  if (!before) throw environmentLost();
  const lost = await companionsThatLostData(task, before.companions);
  if (lost.length > 0) {
    throw new BerthError('setup', `${dataLost(lost)}.`, {
      fix: `Rebuild, or run \`berth rebuild ${id}\`, to go on with empty data. Rewinding to a checkpoint then brings back what that holds.`,
    });
  }
  const resources = [...before.resources];
  const companions = await ensureCompanions(task, before.companions, resources);
  // Freeing a session's storage lets go of its git.
  const git = before.git && before.shared.length === 0 ? await spareGit(task) : before.git;
  const environment = {
    ...before,
    git,
    companions,
    resources,
    limits: limitsFor(task.podman.facts, settings.memory),
  };
  task.update({ environment: pack(environment) });
  return environment;
}
