import { logged } from '../../common/log.ts';
import type { Session } from '../../model/session.ts';
import type { Companion } from '../../model/settings.ts';
import { createCompanion } from './engine/companions.ts';
import { controlContainer, removeContainer, stopContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { labelsFor, sandboxName } from './engine/labels.ts';
import type { PodmanEnvironment } from './environment.ts';
import type { PodmanTask } from './task.ts';

/** A database gets this long to write out what it holds in memory. */
const STOP_SECONDS = 10;

export const companionContainer = (sandbox: string, name: string): string => `${sandbox}-${name}`;

/** A companion's container is made at each start, so its volumes are all of its state. */
export async function startCompanion(
  task: PodmanTask,
  { companions, limits }: PodmanEnvironment,
  name: string,
  companion: Companion,
): Promise<void> {
  const { id } = task.session();
  const beside = sandboxName(task.home, id);
  const container = companionContainer(beside, name);
  const { image = companion.image, volumes = {} } = companions[name] ?? {};
  await createCompanion(task.podman, {
    name: container,
    image,
    beside,
    limits,
    entrypoint: companion.entrypoint,
    command: companion.command,
    env: companion.env ?? {},
    labels: labelsFor(task.home, 'companion', id),
    mounts: Object.entries(volumes).map(([target, volume]) => ({ kind: 'volume', volume, target })),
  });
  await controlContainer(task.podman, container, 'start');
}

/** The containers that a session's companions have while it runs. */
export const companionContainers = ({ home }: Podman, { id, environment }: Session): string[] =>
  Object.keys(environment?.companionFolders ?? {}).map((name) =>
    companionContainer(sandboxName(home, id), name),
  );

/** Lets companions end in good order, and removes their containers. */
export async function removeCompanions(podman: Podman, containers: string[]): Promise<void> {
  await Promise.all(
    containers.map(async (name) => {
      await stopContainer(podman, name, STOP_SECONDS).catch(logged(`Stopping ${name}`));
      await removeContainer(podman, name);
    }),
  );
}
