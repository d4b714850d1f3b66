import { sha256 } from '../../common/hash.ts';
import { Queue } from '../../common/queue.ts';
import type { Seal } from '../../model/seal.ts';
import type { Session } from '../../model/session.ts';
import { imageId } from './engine/images.ts';
import { volumePath } from './engine/volumes.ts';
import { changedInput, type Source } from './inputs.ts';
import type { PodmanTask } from './task.ts';

/** Sessions that need the same seal at the same time make it once. */
const sealing = new Queue();

/** Claims a seal for the session. Gives whether all its parts are still in Podman. */
export async function claimSeal(
  { podman, claims, session }: PodmanTask,
  { resources }: Seal,
): Promise<boolean> {
  claims.claim(session().id, resources);
  const found = await Promise.all(
    resources.map(({ kind, name }) => (kind === 'image' ? imageId : volumePath)(podman, name)),
  );
  return found.every(Boolean);
}

/** The seal that `find` picks, claimed by the session. If there is none it is made, once for all that wait on this key. */
export function sharedSeal(
  task: PodmanTask,
  key: string,
  make: () => Promise<Seal>,
  find: () => Promise<Seal | null> = async () => task.claims.sealOf(key),
) {
  if (sealing.pending(key)) task.step("Waiting for another session's setup");
  const findOrMake = async () => {
    const found = await find();
    if (found && (await claimSeal(task, found))) return { seal: found, reused: true };
    const seal = await make();
    const { inputs, inPlaceOnly, shown = [] } = seal;
    const differs = inputs || shown.length > 0;
    task.claims.seal(differs ? `${key} ${sha256(JSON.stringify([inputs, inPlaceOnly, shown]))}` : key, seal);
    return { seal, reused: false };
  };
  return sealing.run(findOrMake, key, task.signal);
}

/** A project's seals, newest first, but for those whose setup could read a file that this session is not given. */
export const usableSeals = (claims: PodmanTask['claims'], { project, settings }: Session): Seal[] =>
  claims
    .sealsOf(project)
    .filter(({ given = [], shown = given }) => shown.every((name) => settings.copy.includes(name)));

/** The seals of a recipe, newest first. Version 0.1.0 kept one, under the recipe itself. */
export const sealsWithRecipe = ({ claims, session }: PodmanTask, recipe: string): Seal[] => [
  ...usableSeals(claims, session()).filter((seal) => seal.recipe === recipe),
  ...[claims.sealOf(recipe)].flatMap((seal) => (seal && !seal.recipe ? seal : [])),
];

/** The newest seal whose inputs are unchanged, or else one on which setup runs again anyway. */
export async function currentSeal(
  task: PodmanTask,
  seals: Seal[],
  source: Source,
  given: string[],
): Promise<Seal | null> {
  const inClone = task.session().workspace.kind === 'clone';
  let changed: string | null = null;
  for (const seal of seals) {
    if (!seal.inputs || (seal.inPlaceOnly && inClone)) continue;
    // Setup may have looked for an ignored file that it is only now given.
    const added = given.find((name) => !seal.given?.includes(name));
    const difference = added ?? (await changedInput(source, seal.inputs));
    if (difference === null) return seal;
    changed ??= difference;
  }
  const runsAgain = seals.find(({ rerun }) => rerun);
  if (runsAgain) return runsAgain;
  if (changed) task.output(`${changed} has changed since the last setup, so setup runs again.\n`);
  return null;
}
