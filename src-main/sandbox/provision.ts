import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { companionsThatLostData, ensureCompanions } from '../companions/data.ts';
import { makeClone } from '../git/clone.ts';
import { couldNotDownload } from '../offline/symptoms.ts';
import { isProductionEnv } from '../sessions/detect/sensitive.ts';
import { resolveProject } from '../sessions/project.ts';
import type { Resource, Seal } from '../store/claims.ts';
import { removeSandboxContainer, stopRun } from './container.ts';
import type { Work } from './context.ts';
import { comingCopies, proposedCopies, withheldCopies } from './copies.ts';
import { companionResources, type Environment, limitsFor, type PrivateFolder } from './environment.ts';
import { type FolderPlan, planFolders } from './folders.ts';
import { resolveImage } from './image.ts';
import { type Source, skipsFor } from './inputs.ts';
import { hashManifests } from './manifests.ts';
import { removeResources } from './reconcile.ts';
import { claimSeal, currentSeal, sealsWithRecipe, sharedSeal, usableSeals } from './seals.ts';
import { runSetup } from './setup.ts';
import { spareGit } from './spareGit.ts';
import { newVolume } from './volumes.ts';

/** Ways to a first environment that do without setup. */
export interface Shortcuts {
  skipSetup?: boolean;
  /** Start from the project's newest seal, whatever has changed since. */
  lastGood?: boolean;
}

/** Gives the session a new environment. If that fails, it keeps the one that it had. `needed` stays in any case. */
export async function provision(work: Work, shortcuts: Shortcuts, needed: Resource[]): Promise<void> {
  const { podman, claims, sessions } = work;
  const { id, environment: earlier } = work.session();
  try {
    if (earlier) await stopRun(podman, work.session());
    const environment = await makeEnvironment(work, shortcuts);
    if (earlier) await removeSandboxContainer(podman, work.session());
    sessions.update(id, { environment, restoring: undefined });
  } finally {
    const keep = [...(work.session().environment?.resources ?? []), ...needed];
    await removeResources(podman, claims.release(id, keep));
  }
}

/** Takes a session from its settings to an environment: images, workspace, then setup or a seal of it. */
async function makeEnvironment(work: Work, { skipSetup, lastGood }: Shortcuts): Promise<Environment> {
  const kept = lastGood ? await claimLastGood(work) : null;
  const base = kept ?? (await resolveImage(work));
  const { settings, environment: earlier } = work.session();
  // A rebuild keeps the companions' data.
  const own = companionResources(earlier);
  const lostData = await companionsThatLostData(work, earlier?.companions ?? {});
  const companions = await ensureCompanions(work, earlier?.companions ?? {}, own);
  const git = await spareGit(work);
  await ensureWorkspace(work);
  const plan = await planFolders(work.home, work.session());
  const setup = skipSetup ? '' : settings.setup;

  const ownFolder = async (path: string, lower?: string): Promise<PrivateFolder> => ({
    path,
    upper: await newVolume(work, own),
    sealed: lower ? { lower, work: await newVolume(work, own) } : undefined,
  });
  const caches: PrivateFolder[] = [];
  for (const path of plan.caches) caches.push(await ownFolder(path));
  const run = (image: string, folders: PrivateFolder[], source?: Source) =>
    runSetup(work, { image, folders, caches, git, source });

  const { seal, reused } =
    kept || !setup
      ? { seal: kept ?? { ...base, volumes: {}, rerun: false }, reused: false }
      : await findSeal(work, base, plan, run);
  const folders: PrivateFolder[] = [];
  for (const path of new Set([...plan.dependencies, ...Object.keys(seal.volumes)]))
    folders.push(await ownFolder(path, seal.volumes[path]));
  if (reused) work.output('Starting from the sealed result of an earlier setup.\n');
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
    manifests: kept?.origin?.manifests ?? (await hashManifests(work.session().workspace.path, plan.packages)),
    limits: limitsFor(work.podman.facts, settings.memory),
  };
}

async function findSeal(
  work: Work,
  base: { image: string; resources: Resource[] },
  { packages, dependencies, caches }: FolderPlan,
  run: (image: string, folders: PrivateFolder[], source?: Source) => ReturnType<typeof runSetup>,
) {
  const { project, settings, workspace, environment: earlier } = work.session();
  const manifests = await hashManifests(workspace.path, packages);
  const recipe = sha256(
    JSON.stringify([project, base.image, settings.setup, settings.env, manifests, dependencies]),
  );
  const proposed = proposedCopies(work.session());
  const inPlace = workspace.kind === 'in-place';
  // In place, setup reads an env file for production only if it is ticked, and all others in any case.
  const given = settings.copy.filter(
    (name) => !proposed.includes(name) || (inPlace && isProductionEnv(name)),
  );
  const withheld = withheldCopies(work.session());
  const shown = inPlace ? given : settings.copy.filter((name) => !withheld.includes(name));
  const make = async (source?: Source): Promise<Seal> => {
    const resources = [...base.resources];
    const folders: PrivateFolder[] = [];
    for (const path of dependencies) folders.push({ path, upper: await newVolume(work, resources) });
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
    coming: new Map((await comingCopies(work)).map(({ name, source }) => [name, source])),
  };
  const find = () => currentSeal(work, sealsWithRecipe(work, recipe), source, given);
  try {
    return await sharedSeal(work, recipe, () => make(source), find);
  } catch (error) {
    // With no connection, what is installed already may be all that setup needs.
    const { code, detail = '' } = problemOf(error);
    const offline = code === 'setup' && (settings.network === 'none' || couldNotDownload(detail));
    const [outdated] = sealsWithRecipe(work, recipe);
    if (!offline || !outdated || !(await claimSeal(work, outdated))) throw error;
    return { seal: { ...outdated, rerun: true }, reused: true };
  }
}

async function claimLastGood(work: Work): Promise<Seal> {
  for (const seal of usableSeals(work.claims, work.session())) {
    if (!(await claimSeal(work, seal))) continue;
    work.output("Starting from the project's last good environment. Rebuild when you are online again.\n");
    return seal;
  }
  throw new BerthError('setup', 'This project has no earlier environment to start from.', {
    fix: 'Connect to the internet and rebuild. Prepare for offline keeps one for next time.',
  });
}

async function ensureWorkspace(work: Work): Promise<void> {
  const { id, project, workspace, settings } = work.session();
  if (workspace.kind !== 'clone' || workspace.origin || workspace.copy) return;
  work.step('Cloning the project');
  const later = settings.setup ? proposedCopies(work.session()) : [];
  const origin = await makeClone(
    work.home,
    await resolveProject(work.home, project),
    workspace,
    settings.copy.filter((name) => !later.includes(name)),
    work.signal,
  );
  work.sessions.update(id, { workspace: { ...workspace, origin } });
}
