import { BerthError, problemOf } from '../../common/errors.ts';
import { sha256 } from '../../common/hash.ts';
import { proposedCopies, withheldCopies } from '../../model/copies.ts';
import type { Resource, Seal } from '../../model/seal.ts';
import { isProductionEnv } from '../../projects/detect/sensitive.ts';
import type { Preparation, WorkspaceSeeder } from '../../sandbox/backend.ts';
import { couldNotDownload } from '../../sandbox/networkFailures.ts';
import { companionsThatLostData, ensureCompanions } from './companionData.ts';
import { removeSandboxContainer, stopContainers } from './container.ts';
import {
  companionResources,
  environmentOf,
  type PodmanEnvironment,
  type PrivateFolder,
  pack,
  resourcesOf,
} from './environment.ts';
import { type FolderPlan, planFolders } from './folderPlan.ts';
import { resolveImage } from './image.ts';
import { type Source, skipsFor } from './inputs.ts';
import { limitsFor } from './limits.ts';
import { hashManifests } from './manifests.ts';
import { removeResources } from './reconcile.ts';
import { claimSeal, currentSeal, sealsWithRecipe, sharedSeal, usableSeals } from './seals.ts';
import { runSetup } from './setup.ts';
import { spareGit } from './spareGit.ts';
import type { PodmanTask } from './task.ts';
import { newVolume } from './volumes.ts';

/** Gives the session a new environment. If that fails, it keeps the one that it had.  */
export async function provision(task: PodmanTask, preparation: Preparation): Promise<void> {
  const { podman, claims } = task;
  const { id, environment: earlier } = task.session();
  try {
    if (earlier) await stopContainers(podman, task.session());
    const environment = await makeEnvironment(task, preparation);
    if (earlier) await removeSandboxContainer(podman, task.session());
    task.update({ environment: pack(environment), restoring: undefined });
  } finally {
    const keep = [...(environmentOf(task.session())?.resources ?? []), ...resourcesOf(preparation.recorded)];
    await removeResources(podman, claims.release(id, keep));
  }
}

/** Takes a session from its settings to an environment: images, workspace, then setup or a seal of it. */
async function makeEnvironment(
  task: PodmanTask,
  { skipSetup, lastGood, seeder }: Preparation,
): Promise<PodmanEnvironment> {
  const kept = lastGood ? await claimLastGood(task) : null;
  const base = kept ?? (await resolveImage(task));
  const { settings } = task.session();
  const earlier = environmentOf(task.session());
  // A rebuild keeps the companions' data.
  const own = companionResources(earlier);
  const lostData = await companionsThatLostData(task, earlier?.companions ?? {});
  const companions = await ensureCompanions(task, earlier?.companions ?? {}, own);
  const git = await spareGit(task);
  await seeder.create(task);
  const plan = await planFolders(task.home, task.session());
  const setup = skipSetup ? '' : settings.setup;

  const ownFolder = async (path: string, lower?: string): Promise<PrivateFolder> => ({
    path,
    upper: await newVolume(task, own),
    sealed: lower ? { lower, work: await newVolume(task, own) } : undefined,
  });
  const caches: PrivateFolder[] = [];
  for (const path of plan.caches) caches.push(await ownFolder(path));
  const run = (image: string, folders: PrivateFolder[], source?: Source) =>
    runSetup(task, seeder, { image, folders, caches, git, source });

  const { seal, reused } =
    kept || !setup
      ? { seal: kept ?? { ...base, volumes: {}, rerun: false }, reused: false }
      : await findSeal(task, seeder, base, plan, run);
  const folders: PrivateFolder[] = [];
  for (const path of new Set([...plan.dependencies, ...Object.keys(seal.volumes)]))
    folders.push(await ownFolder(path, seal.volumes[path]));
  if (reused) task.output('Starting from the sealed result of an earlier setup.\n');
  const rerun = reused && seal.rerun;
  const image = rerun ? (await run(seal.image, folders)).image : seal.image;
  if (rerun) own.push({ kind: 'image', name: image });

  const shared: Resource[] = [...seal.resources, ...(git ? [{ kind: 'volume' as const, name: git }] : [])];
  return {
    image,
    folders: [...folders, ...caches],
    git,
    companions,
    migrated: lostData.length === 0 && (earlier?.migrated ?? false),
    unfinished: { hooks: (reused || kept) && !rerun ? seal.hooks : undefined, copies: !earlier, lostData },
    shared,
    resources: [...shared, ...own],
    builtFrom: {
      image: settings.image,
      containerfile: settings.containerfile,
      setup,
      private: settings.private,
    },
    manifests: kept?.origin?.manifests ?? (await hashManifests(task.session().workspace.path, plan.packages)),
    limits: limitsFor(task.podman.facts, settings.memory),
  };
}

async function findSeal(
  task: PodmanTask,
  seeder: WorkspaceSeeder,
  base: { image: string; resources: Resource[] },
  { packages, dependencies, caches }: FolderPlan,
  run: (image: string, folders: PrivateFolder[], source?: Source) => ReturnType<typeof runSetup>,
) {
  const { project, settings, workspace, environment: earlier } = task.session();
  const manifests = await hashManifests(workspace.path, packages);
  const recipe = sha256(
    JSON.stringify([project, base.image, settings.setup, settings.env, manifests, dependencies]),
  );
  const proposed = proposedCopies(task.session());
  const inPlace = workspace.kind === 'in-place';
  // In place, setup reads an env file for production only if it is ticked, and all others in any case.
  const given = settings.copy.filter(
    (name) => !proposed.includes(name) || (inPlace && isProductionEnv(name)),
  );
  const withheld = withheldCopies(task.session());
  const shown = inPlace ? given : settings.copy.filter((name) => !withheld.includes(name));
  const make = async (source?: Source): Promise<Seal> => {
    const resources = [...base.resources];
    const folders: PrivateFolder[] = [];
    for (const path of dependencies) folders.push({ path, upper: await newVolume(task, resources) });
    const { image, ...findings } = await run(base.image, folders, source);
    return {
      image,
      ...findings,
      recipe,
      given,
      shown,
      volumes: Object.fromEntries(folders.map(({ path, upper }) => [path, upper])),
      resources: [...resources, { kind: 'image', name: image }],
      origin: { project, time: Date.now(), manifests },
    };
  };
  // A workspace that has been worked in may hold anything, so what setup makes of it is never shared.
  if (earlier) return { seal: await make(), reused: false };
  const source: Source = {
    root: workspace.path,
    own: [...dependencies, ...caches],
    inPlace,
    skips: skipsFor(project, [...dependencies, ...caches], given),
    coming: new Map((await seeder.pendingCopies(task)).map(({ name, source }) => [name, source])),
  };
  const find = () => currentSeal(task, sealsWithRecipe(task, recipe), source, given);
  try {
    return await sharedSeal(task, recipe, () => make(source), find);
  } catch (error) {
    // With no connection, what is installed already may be all that setup needs.
    const { code, detail = '' } = problemOf(error);
    const offline = code === 'setup' && (settings.network === 'none' || couldNotDownload(detail));
    const [outdated] = sealsWithRecipe(task, recipe);
    if (!offline || !outdated || !(await claimSeal(task, outdated))) throw error;
    return { seal: { ...outdated, rerun: true }, reused: true };
  }
}

async function claimLastGood(task: PodmanTask): Promise<Seal> {
  for (const seal of usableSeals(task.claims, task.session())) {
    if (!(await claimSeal(task, seal))) continue;
    task.output("Starting from the project's last good environment. Rebuild when you are online again.\n");
    return seal;
  }
  throw new BerthError('setup', 'This project has no earlier environment to start from.', {
    fix: 'Connect to the internet and rebuild. Prepare for offline keeps one for next time.',
  });
}
