import { randomId, sha256 } from '../common/hash.ts';
import { Queue } from '../common/queue.ts';
import { imageId } from '../engine/images.ts';
import { labelsFor } from '../engine/labels.ts';
import { createVolume, volumePath } from '../engine/volumes.ts';
import { makeClone } from '../git/clone.ts';
import { resolveProject } from '../sessions/project.ts';
import type { Resource, Seal } from '../store/claims.ts';
import type { Work } from './context.ts';
import { type Environment, limitsFor, type PrivateFolder } from './environment.ts';
import { resolveImage } from './image.ts';
import { hashManifests } from './manifests.ts';
import { runSetup } from './setup.ts';

/** Sessions that need the same seal at the same time make it once. */
const sealing = new Queue();

/** Takes a session from its settings to an environment: image, workspace, then setup or a seal of it. */
export async function provision(work: Work, skipSetup: boolean): Promise<Environment> {
  const base = await resolveImage(work);
  await ensureWorkspace(work);
  const { project, settings, workspace, environment: earlier } = work.session();
  const setup = skipSetup ? '' : settings.setup;
  const manifests = await hashManifests(workspace.path);
  const ways = 'package.json' in manifests ? ['node_modules'] : [];

  let seal: Seal = { ...base, volumes: {}, rerun: false };
  let rerun = false;
  if (setup && earlier) {
    // A workspace that has been worked in may hold anything, so what setup makes of it is never shared.
    seal = await makeSeal(work, base, ways);
  } else if (setup) {
    const key = sha256(JSON.stringify([project, base.image, setup, settings.env, manifests]));
    const find = async () => {
      const found = await claimSeal(work, key);
      rerun = found?.rerun ?? false;
      if (found) return found;
      const made = await makeSeal(work, base, ways);
      work.claims.seal(key, made);
      return made;
    };
    if (sealing.pending(key)) work.step("Waiting for another session's setup");
    seal = await sealing.run(find, key, work.signal);
  }

  const resources = [...seal.resources];
  const folders: PrivateFolder[] = [];
  for (const path of ways) {
    const [lower, upper] = [seal.volumes[path], await newVolume(work, resources)];
    folders.push({
      path,
      upper,
      sealed: lower ? { lower, work: await newVolume(work, resources) } : undefined,
    });
  }
  const image = rerun ? (await runSetup(work, seal.image, folders)).image : seal.image;
  if (rerun) resources.push({ kind: 'image', name: image });

  return {
    image,
    folders,
    resources,
    builtFrom: { image: settings.image, containerfile: settings.containerfile, setup },
    manifests: await hashManifests(workspace.path),
    limits: limitsFor(work.podman.facts),
  };
}

async function ensureWorkspace(work: Work): Promise<void> {
  const { id, project, workspace, settings } = work.session();
  if (workspace.kind !== 'clone' || workspace.origin) return;
  work.step('Cloning the project');
  const origin = await makeClone(
    work.home,
    await resolveProject(work.home, project),
    workspace,
    settings.copy,
    work.signal,
  );
  work.sessions.update(id, { workspace: { ...workspace, origin } });
}

async function newVolume({ podman, home, claims, session }: Work, resources: Resource[]): Promise<string> {
  const volume: Resource = { kind: 'volume', name: `berth-${home.id}-${randomId(6)}` };
  claims.claim(session().id, [volume]);
  resources.push(volume);
  await createVolume(podman, volume.name, labelsFor(home, 'environment', session().id));
  return volume.name;
}

async function claimSeal({ podman, claims, session, output }: Work, key: string): Promise<Seal | null> {
  const seal = claims.sealOf(key);
  if (!seal) return null;
  claims.claim(session().id, seal.resources);
  for (const { kind, name } of seal.resources) {
    if (!(await (kind === 'image' ? imageId : volumePath)(podman, name))) return null;
  }
  output('Starting from the sealed result of an earlier setup.\n');
  return seal;
}

async function makeSeal(
  work: Work,
  base: { image: string; resources: Resource[] },
  ways: string[],
): Promise<Seal> {
  const resources = [...base.resources];
  const folders: PrivateFolder[] = [];
  for (const path of ways) folders.push({ path, upper: await newVolume(work, resources) });
  const { image, wroteElsewhere } = await runSetup(work, base.image, folders);
  return {
    image,
    volumes: Object.fromEntries(folders.map(({ path, upper }) => [path, upper])),
    rerun: wroteElsewhere,
    resources: [...resources, { kind: 'image', name: image }],
  };
}
