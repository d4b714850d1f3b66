import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { wayDown } from '../common/paths.ts';
import { BASE_IMAGE, ensureBaseImage } from '../engine/baseImage.ts';
import { buildImage } from '../engine/build.ts';
import { imageId, OWN_REPOSITORY, pullImage } from '../engine/images.ts';
import { labelsFor } from '../engine/labels.ts';
import { isBerthsOwn } from '../git/copy.ts';
import { resolveProject } from '../sessions/project.ts';
import { projectFile, readProjectText } from '../sessions/projectFile.ts';
import type { Resource } from '../store/claims.ts';
import type { Work } from './context.ts';

/** The image that a session's settings name, pulled or built if need be. */
export async function resolveImage(work: Work): Promise<{ image: string; resources: Resource[] }> {
  const { podman, home } = work;
  const { id, project, settings } = work.session();
  if (settings.containerfile) {
    work.step('Building the image');
    const named = settings.containerfile.context ?? '.';
    const context = await projectFile(await resolveProject(home, project), named);
    if (!context || isBerthsOwn(home, context))
      throw new BerthError('image', `The project has no folder "${named}" to build in.`);
    const theirs =
      (await readProjectText(context, '.containerignore')) ??
      (await readProjectText(context, '.dockerignore'));
    const hidden = [home.data, home.runtime].flatMap((folder) => wayDown(context, folder) ?? []);
    const build = {
      tag: `${OWN_REPOSITORY}:${randomId(6)}`,
      contents: settings.containerfile.contents,
      context,
      // Last, so that no rule of the project's brings them back.
      ignore: [theirs ?? '', ...hidden.map((way) => way.replace(/[\\*?[!#]/g, '\\$&'))].join('\n'),
      network: settings.network !== 'none',
      // No session label: with one, no two sessions would get the same image.
      labels: labelsFor(home, 'environment'),
    };
    const image = await buildImage(podman, build, work);
    const resources: Resource[] = [{ kind: 'image', name: image }];
    work.claims.claim(id, resources);
    return { image, resources };
  }

  const name = settings.image ?? (process.env.BERTH_IMAGE || BASE_IMAGE);
  const present = await imageId(podman, name);
  if (present) return { image: present, resources: [] };
  const isDefault = name.replace(/:latest$/, '') === BASE_IMAGE;
  work.step(isDefault ? 'Building the default image' : `Pulling ${name}`);
  return {
    image: await (isDefault ? ensureBaseImage(podman, work) : pullImage(podman, name, work)),
    resources: [],
  };
}
