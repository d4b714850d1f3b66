import { createInterface } from 'node:readline';
import { BerthError, messageOf } from '../../../common/errors.ts';
import { randomId } from '../../../common/hash.ts';
import type { Progress } from '../../../sandbox/backend.ts';
import { bareId, nullIfGone, refused, retryListing } from './client.ts';
import type { Podman } from './engine.ts';
import { type Labels, ownedBy } from './labels.ts';
import type { ImageDefaults } from './spec.ts';

/** Images that Berth makes carry a tag here, so that `podman image prune` leaves them. */
export const OWN_REPOSITORY = 'localhost/berth-environment';

/** The compatible API takes a bare id that it does not know for a malformed name. */
const imageNamed = ({ docker }: Podman, name: string) =>
  docker.getImage(/^[0-9a-f]{64}$/.test(name) ? `sha256:${name}` : name);

/** By id, for which they never change. */
const knownDefaults = new Map<string, ImageDefaults>();

export async function inspectImage(
  podman: Podman,
  name: string,
): Promise<(ImageDefaults & { id: string }) | null> {
  const found = await imageNamed(podman, name).inspect().catch(nullIfGone);
  if (!found) return null;
  // dockerode's type of an image leaves the health check out.
  const {
    Volumes,
    Entrypoint,
    Cmd,
    Healthcheck,
  }: typeof found.Config & { Healthcheck?: { Test?: string[] } } = found.Config;
  const image = {
    id: bareId(found.Id),
    volumes: Object.keys(Volumes ?? {}),
    entrypoint: [Entrypoint ?? []].flat(),
    command: Cmd ?? [],
    checksHealth: Boolean(Healthcheck?.Test?.length && Healthcheck.Test[0] !== 'NONE'),
  };
  knownDefaults.set(image.id, image);
  return image;
}

export const imageDefaults = async (podman: Podman, name: string): Promise<ImageDefaults | null> =>
  knownDefaults.get(name) ?? inspectImage(podman, name);

export const imageId = async (podman: Podman, name: string): Promise<string | null> =>
  (await inspectImage(podman, name))?.id ?? null;

interface PullMessage {
  id?: string;
  status?: string;
  error?: string;
  progressDetail?: { current?: number; total?: number };
}

/** One line per layer and tenth: enough to see it move, few enough to keep. */
export function describePull({ id, status = '', progressDetail }: PullMessage): string {
  const { current, total } = progressDetail ?? {};
  const share =
    current && total ? ` ${Math.floor((current / total) * 10) * 10}% of ${Math.ceil(total / 1e6)} MB` : '';
  return `${id ? `${id}: ` : ''}${status}${share}`;
}

export async function pullImage(podman: Podman, name: string, { output, signal }: Progress): Promise<string> {
  const unavailable = (detail: string) =>
    new BerthError('image', `The image "${name}" is not on this machine and could not be pulled.`, {
      fix: 'Check its name and your connection, or choose another image.',
      detail,
    });
  if (name.startsWith('localhost/'))
    throw unavailable('Images under localhost/ are built locally, never pulled.');
  try {
    const input = await podman.docker.pull(name, { abortSignal: signal }).catch(refused);
    const said = new Set<string>();
    for await (const line of createInterface({ input })) {
      const message: PullMessage = JSON.parse(line);
      if (message.error) throw new Error(message.error);
      const text = describePull(message);
      if (!said.has(text)) output(`${text}\n`);
      said.add(text);
    }
  } catch (error) {
    signal.throwIfAborted();
    throw unavailable(messageOf(error));
  }
  signal.throwIfAborted();
  const id = await imageId(podman, name);
  if (!id) throw unavailable('The pull ended without an image.');
  return id;
}

/** Records a stopped container's own changes as an image with the container's labels. */
export async function commitContainer({ docker }: Podman, container: string): Promise<string> {
  const options = { repo: OWN_REPOSITORY, tag: randomId(6), pause: false };
  const { Id }: { Id: string } = await docker.getContainer(container).commit(options).catch(refused);
  return bareId(Id);
}

/** Newest first, which puts an image before the one that it was made from. */
export async function listImages({ docker, home }: Podman): Promise<{ id: string; labels: Labels }[]> {
  const images = await retryListing(() => docker.listImages({ filters: ownedBy(home) }));
  return images
    .sort((a, b) => b.Created - a.Created)
    .map((image) => ({ id: bareId(image.Id), labels: image.Labels }));
}

export async function removeImage(podman: Podman, id: string): Promise<void> {
  await imageNamed(podman, id).remove().catch(nullIfGone);
  knownDefaults.delete(id);
}
