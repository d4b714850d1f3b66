import { BerthError } from '../../common/errors.ts';
import { randomId } from '../../common/hash.ts';
import { pathBelow } from '../../common/paths.ts';
import { networkPolicy } from '../../model/networkPolicy.ts';
import type { Resource } from '../../model/seal.ts';
import { resolveProject } from '../../projects/project.ts';
import { projectFile, readProjectText } from '../../projects/projectFile.ts';
import { isBerthsOwn } from '../../store/home.ts';
import { BASE_IMAGE, ensureBaseImage } from './engine/baseImage.ts';
import { buildImage } from './engine/build.ts';
import { imageId, OWN_REPOSITORY, pullImage } from './engine/images.ts';
import { labelsFor } from './engine/labels.ts';
import type { PodmanTask } from './task.ts';

/** The image that a session's settings name, pulled or built if need be. */
export async function resolveImage(task: PodmanTask): Promise<{ image: string; resources: Resource[] }> {
  const { podman, home } = task;
  const { id, project, settings } = task.session();
  if (settings.containerfile) {
    task.step('Building the image');
    const named = settings.containerfile.context ?? '.';
    const context = await projectFile(await resolveProject(home, project), named);
    if (!context || isBerthsOwn(home, context))
      throw new BerthError('image', `The project has no folder "${named}" to build in.`);
    const theirs =
      (await readProjectText(context, '.containerignore')) ??
      (await readProjectText(context, '.dockerignore'));
    const hidden = [home.data, home.runtime].flatMap((folder) => pathBelow(context, folder) ?? []);
    const build = {
      tag: `${OWN_REPOSITORY}:${randomId(6)}`,
      contents: settings.containerfile.contents,
      context,
      // Last, so that no rule of the project's brings them back.
      ignore: [theirs ?? '', ...hidden.map((path) => path.replace(/[\\*?[!#]/g, '\\$&'))].join('\n'),
      network: networkPolicy(task.session()).setupOnline,
      // No session label: with one, no two sessions would get the same image.
      labels: labelsFor(home, 'environment'),
    };
    const image = await buildImage(podman, build, task);
    const resources: Resource[] = [{ kind: 'image', name: image }];
    task.claims.claim(id, resources);
    return { image, resources };
  }

  const name = settings.image ?? (process.env.BERTH_IMAGE || BASE_IMAGE);
  const present = await imageId(podman, name);
  if (present) return { image: present, resources: [] };
  const isDefault = name.replace(/:latest$/, '') === BASE_IMAGE;
  task.step(isDefault ? 'Building the default image' : `Pulling ${name}`);
  return {
    image: await (isDefault ? ensureBaseImage(podman, task) : pullImage(podman, name, task)),
    resources: [],
  };
}
