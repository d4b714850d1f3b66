import { createInterface } from 'node:readline';
import { BerthError, messageOf } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { libpod, nullIfGone, refusal } from './client.ts';
import type { Podman } from './engine.ts';
import { type Labels, ownedBy } from './labels.ts';

/** For slow work: where its output goes, and what cancels it. */
export interface Progress {
  output(text: string): void;
  signal: AbortSignal;
}

/** Images that Berth makes carry a tag here, so that `podman image prune` leaves them. */
export const OWN_REPOSITORY = 'localhost/berth-environment';

export async function imageId({ docker }: Podman, name: string): Promise<string | null> {
  const image = await libpod<{ Id: string }>(docker, 'GET', `/images/${name}/json`).catch(nullIfGone);
  return image?.Id ?? null;
}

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
    const input = await podman.docker.pull(name, { abortSignal: signal }).catch((error) => {
      throw refusal(error);
    });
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
  const query = { container, repo: OWN_REPOSITORY, tag: randomId(6), pause: false };
  const { Id } = await libpod<{ Id: string }>(docker, 'POST', '/commit', { query });
  return Id;
}

/** Newest first, which puts an image before the one that it was made from. */
export async function listImages({ docker, home }: Podman): Promise<{ id: string; labels: Labels }[]> {
  const images = await libpod<{ Id: string; Created: number; Labels: Labels }[]>(
    docker,
    'GET',
    '/images/json',
    {
      query: ownedBy(home),
    },
  );
  return images
    .sort((a, b) => b.Created - a.Created)
    .map((image) => ({ id: image.Id, labels: image.Labels }));
}

export async function removeImage({ docker }: Podman, id: string): Promise<void> {
  await libpod(docker, 'DELETE', `/images/${id}`).catch(nullIfGone);
}
