import path from 'node:path';
import { BerthError } from '../../common/errors.ts';
import type { Recording } from '../../model/checkpoint.ts';
import type { Environment, Hooks } from '../../model/environment.ts';
import type { Resource } from '../../model/seal.ts';
import type { Session } from '../../model/session.ts';
import { readSetting } from '../../repository/repository.ts';
import type { Environments, Task } from '../../sandbox/backend.ts';
import type { Handle } from '../../sandbox/handle.ts';
import type { ClaimStore } from '../../store/claims.ts';
import { openData, ROOT_USER } from './companionData.ts';
import { removeSandboxContainer } from './container.ts';
import type { Podman } from './engine/engine.ts';
import { imageId } from './engine/images.ts';
import { volumePath } from './engine/volumes.ts';
import type { PodmanEnvironment, PrivateFolder } from './environment.ts';
import { environmentOf, pack, resourcesOf, unpack } from './environment.ts';
import { removeResources } from './reconcile.ts';
import { usableSeals } from './seals.ts';
import type { PodmanTask } from './task.ts';
import { newVolume } from './volumes.ts';

interface Needs {
  claims: ClaimStore;
  podman(): Promise<Podman>;
  podmanTask(task: Task): Promise<PodmanTask>;
}

export class PodmanEnvironments implements Environments {
  constructor(private readonly needs: Needs) {}

  retain(sessionId: string, recorded: Environment): void {
    this.needs.claims.claim(sessionId, resourcesOf([recorded]));
  }

  async release(session: Session, dropped: Environment[], kept: Environment[]): Promise<void> {
    if (dropped.length === 0) return;
    const { claims, podman } = this.needs;
    const needed = [...resourcesOf(kept), ...(environmentOf(session)?.resources ?? [])];
    const candidates = new Set(resourcesOf(dropped).map(({ name }) => name));
    const freed = claims.release(session.id, [
      ...needed,
      ...claims.all().filter(({ name }) => !candidates.has(name)),
    ]);
    if (freed.length > 0) await removeResources(await podman(), freed);
  }

  async requireRestorable(recorded: Environment): Promise<void> {
    const podman = await this.needs.podman();
    const { image, recordedImage = image, folders, git } = unpack(recorded);
    const volumes = [...folders.map(({ sealed }) => sealed?.lower), git];
    const found = await Promise.all([
      ...[...new Set([recordedImage, image])].map((each) => imageId(podman, each)),
      ...volumes.flatMap((each) => (each ? volumePath(podman, each) : [])),
    ]);
    if (found.every(Boolean)) return;
    throw new BerthError('setup', "This checkpoint's image or installed packages were removed from Podman.", {
      fix: 'Nothing was changed. Undo turn can still bring back files.',
    });
  }

  async restore(
    given: Task,
    kept: Environment[],
    writeData: (handle: Handle) => Promise<unknown>,
  ): Promise<void> {
    const task = await this.needs.podmanTask(given);
    const { id, restoring } = task.session();
    if (!restoring) return;
    await removeSandboxContainer(task.podman, task.session());
    try {
      const environment = await freshEnvironment(task, restoring.to, []);
      await using writer = await openData(task, environment);
      if (writer) await writeData(writer.handle);
      const hooks = await hooksForFork(task, restoring.to);
      if (hooks) environment.unfinished = { hooks, copies: false, lostData: [] };
      task.update({ environment: pack(environment) });
    } finally {
      const keep = [...(environmentOf(task.session())?.resources ?? []), ...resourcesOf(kept)];
      await removeResources(task.podman, task.claims.release(id, keep));
    }
  }

  lastGood(session: Session) {
    return usableSeals(this.needs.claims, session)[0]?.origin;
  }

  async keepForProject(project: string, environment: Environment | null): Promise<void> {
    const podman = await this.needs.podman();
    await removeResources(podman, this.needs.claims.keep(project, environment && unpack(environment).shared));
  }
}

/** Setup cannot change the user's git, so a clone that is made of an in-place session has yet to get its hooks. */
async function hooksForFork({ claims, session }: PodmanTask, to: Recording): Promise<Hooks | undefined> {
  const { project, workspace } = session();
  if (to.workspace.kind !== 'in-place' || workspace.kind !== 'clone' || !workspace.origin) return undefined;
  const seal = claims.sealsOf(project).find(({ image }) => image === to.environment.id);
  if (seal && !seal.rerun && !seal.inPlaceOnly) return seal.hooks;
  if (!to.environment.builtFrom.setup) return undefined;
  // What the user's own run of setup had set already was not seen to change.
  const { settings = [], files = [] } = seal?.hooks ?? {};
  const own = await readSetting(project, 'core.hooksPath');
  const inProject = own && !own.startsWith('~') && !path.isAbsolute(own);
  return { files, settings: inProject ? [['core.hookspath', [own]], ...settings] : settings };
}

/** The recording's environment, with new and empty volumes for all that a session writes to. */
async function freshEnvironment(
  task: PodmanTask,
  recording: Recording,
  own: Resource[],
): Promise<PodmanEnvironment> {
  const { recordedImage: _, ...environment } = unpack(recording.environment);
  const folders: PrivateFolder[] = [];
  for (const { path, sealed } of environment.folders) {
    const upper = await newVolume(task, own);
    folders.push({
      path,
      upper,
      sealed: sealed && { lower: sealed.lower, work: await newVolume(task, own) },
    });
  }
  const companions = structuredClone(environment.companions);
  for (const { volumes } of Object.values(companions))
    for (const folder of Object.keys(volumes)) volumes[folder] = await newVolume(task, own, ROOT_USER);
  const images = environment.resources.filter(({ kind }) => kind === 'image');
  return { ...environment, folders, companions, resources: [...environment.shared, ...images, ...own] };
}
