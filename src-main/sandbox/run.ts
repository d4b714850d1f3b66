import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Crew } from '../companions/crew.ts';
import { companionsThatLostData, dataLost, ensureCompanions } from '../companions/data.ts';
import { runMigrate } from '../companions/migrate.ts';
import { controlContainer, inspectContainer } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { holdVolumes } from '../engine/volumes.ts';
import { isConnected } from '../sessions/session.ts';
import { startSandboxContainer } from './container.ts';
import { type Inside, sandboxName, type Work } from './context.ts';
import { bringCopies } from './copies.ts';
import { type Environment, environmentLost, limitsFor } from './environment.ts';
import type { Handle } from './handle.ts';
import { Hatch } from './hatch.ts';
import { placeHooks } from './hooks.ts';
import type { Link } from './link.ts';
import { guardMounts } from './mounts.ts';
import { setNetwork } from './network.ts';
import { spareGit } from './spareGit.ts';
import { sessionEnvironment } from './temporary.ts';
import { type Alarms, Tether } from './tether.ts';
import type { Troubles } from './troubles.ts';
import { WatchedHandle } from './watchedHandle.ts';

interface Owner extends Alarms {
  troubles: Troubles;
  log(source: string, text: string): void;
}

/** One run of a sandbox's container together with its companions, from their start until they stop. */
export class Run {
  private constructor(
    private readonly work: Work,
    private readonly owner: Owner,
    private readonly container: string,
    private readonly crew: Crew,
    readonly tether: Tether,
    private readonly mounted: string[],
  ) {}

  static async start(work: Work, owner: Owner): Promise<Run> {
    const { id, workspace } = work.session();
    const container = sandboxName(work.home, id);
    owner.troubles.clear();
    const environment = await catchUp(work);
    const held = holdVolumes(work.podman).catch(logged('Keeping volumes from a prune'));
    const mounts = await startSandboxContainer(work, environment).finally(() => held);
    const guard = guardMounts(workspace.path, mounts);
    const crew = new Crew(container, owner.troubles, owner.log);
    await crew.start(work, environment);
    return new Run(
      work,
      owner,
      container,
      crew,
      new Tether(container, guard, await Hatch.open(work.podman, id), owner),
      mounts.map(({ target }) => target),
    );
  }

  /** A handle that works before the sandbox is ready. */
  #handleOn(link: Link): WatchedHandle {
    const { session, podman } = this.work;
    const access = {
      link: async () => link,
      hold: () => new DisposableStack(),
      env: () => sessionEnvironment(session().settings, podman),
    };
    return new WatchedHandle(access, session, this.owner.troubles);
  }

  inside(work: Work, link: Link): Inside {
    return { work, handle: this.#handleOn(link), mounted: this.mounted };
  }

  /** Starts a guest unless one is there. Gives the link if it is new. */
  async connect(podman: Podman): Promise<Link | null> {
    const link = await this.tether.connect(podman);
    if (!link) return null;
    const handle = this.#handleOn(link);
    void handle.watchMemory(link.lost);
    await this.crew.relay(handle);
    return link;
  }

  /** What services must not start before: the companions answer, and the data is migrated. */
  async settle(link: Link): Promise<void> {
    const { work, owner, crew } = this;
    const handle = this.#handleOn(link);
    await this.#finishEnvironment(handle);
    if (crew.size > 0) work.step('Waiting for the companions');
    const answered = await crew.answer(handle, work.signal);
    const { settings, environment } = work.session();
    if (!answered || !settings.migrate || environment?.migrated) return;
    work.step('Migrating');
    await runMigrate(work, handle, owner.troubles, owner.log);
  }

  /** Gives a new environment what could not be put into the workspace before a guest ran there. */
  async #finishEnvironment(handle: Handle): Promise<void> {
    const { work, owner } = this;
    const { id, workspace, environment } = work.session();
    if (!environment?.unfinished) return;
    const { hooks, copies, lostData } = environment.unfinished;
    if (hooks && workspace.kind === 'clone') await placeHooks(handle, hooks);
    if (copies) await bringCopies(work, handle);
    if (lostData.length > 0) {
      const message = `${dataLost(lostData)}, so it has started empty. Rewinding to a checkpoint brings back what that holds.`;
      owner.troubles.raise({ kind: 'data', source: 'command', message });
    }
    work.sessions.update(id, { environment: { ...environment, unfinished: undefined } });
  }

  /** The companions are awake whenever the sandbox is. */
  async control(podman: Podman, action: 'pause' | 'unpause'): Promise<void> {
    if (action === 'unpause') await this.crew.control(podman, action);
    await controlContainer(podman, this.container, action);
    if (action === 'pause') await this.crew.control(podman, action);
  }

  /** Connects or disconnects it, as the session now says. Podman cannot do that to a frozen container. */
  async syncNetwork(podman: Podman): Promise<void> {
    const found = await inspectContainer(podman, this.container);
    if (!found?.live) return;
    if (found.status === 'paused') await this.control(podman, 'unpause');
    await setNetwork(podman, found, isConnected(this.work.session()) ? this.container : null);
    if (found.status === 'paused') await this.control(podman, 'pause');
    if (!this.owner.troubles.cutOff) this.owner.troubles.clear('network');
  }

  /** Brings the companions in step with a sandbox that was paused or woken outside Berth. */
  follow(podman: Podman, status: string | undefined): Promise<void> {
    return this.crew.control(podman, status === 'paused' ? 'pause' : 'unpause');
  }

  dismissCompanions(): void {
    this.crew.dismiss();
  }

  cut(): void {
    this.crew.dismiss();
    this.tether.cut();
  }
}

/** Brings the environment's record up to date with the settings that need no rebuild. */
async function catchUp(work: Work): Promise<Environment> {
  const { id, settings, environment: before } = work.session();
  if (!before) throw environmentLost();
  const lost = await companionsThatLostData(work, before.companions);
  if (lost.length > 0) {
    throw new BerthError('setup', `${dataLost(lost)}.`, {
      fix: `Rebuild, or run \`berth rebuild ${id}\`, to go on with empty data. Rewinding to a checkpoint then brings back what that holds.`,
    });
  }
  const resources = [...before.resources];
  const companions = await ensureCompanions(work, before.companions, resources);
  // Freeing a session's storage lets go of its git.
  const git = before.git && before.shared.length === 0 ? await spareGit(work) : before.git;
  const environment = {
    ...before,
    git,
    companions,
    resources,
    limits: limitsFor(work.podman.facts, settings.memory),
  };
  work.sessions.update(id, { environment });
  return environment;
}
