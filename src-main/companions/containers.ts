import { logged } from '../common/log.ts';
import { createCompanion } from '../engine/companions.ts';
import { controlContainer, removeContainer, stopContainer } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { labelsFor } from '../engine/labels.ts';
import { sandboxName, type Work } from '../sandbox/context.ts';
import type { Environment } from '../sandbox/environment.ts';
import type { Session } from '../sessions/session.ts';
import type { Companion } from '../sessions/settings.ts';

/** A database gets this long to write out what it holds in memory. */
const STOP_SECONDS = 10;

export const companionContainer = (sandbox: string, name: string): string => `${sandbox}-${name}`;

/** A companion's container is made at each start, so its volumes are all of its state. */
export async function startCompanion(
  work: Work,
  { companions, limits }: Environment,
  name: string,
  companion: Companion,
): Promise<void> {
  const { id } = work.session();
  const beside = sandboxName(work.home, id);
  const container = companionContainer(beside, name);
  const { image = companion.image, volumes = {} } = companions[name] ?? {};
  await createCompanion(work.podman, {
    name: container,
    image,
    beside,
    limits,
    entrypoint: companion.entrypoint,
    command: companion.command,
    env: companion.env ?? {},
    labels: labelsFor(work.home, 'companion', id),
    mounts: Object.entries(volumes).map(([target, volume]) => ({ kind: 'volume', volume, target })),
  });
  await controlContainer(work.podman, container, 'start');
}

/** The containers that a session's companions have while it runs. */
export const companionContainers = ({ home }: Podman, { id, environment }: Session): string[] =>
  Object.keys(environment?.companions ?? {}).map((name) => companionContainer(sandboxName(home, id), name));

/** Lets companions end in good order, and removes their containers. */
export async function removeCompanions(podman: Podman, containers: string[]): Promise<void> {
  await Promise.all(
    containers.map(async (name) => {
      await stopContainer(podman, name, STOP_SECONDS).catch(logged(`Stopping ${name}`));
      await removeContainer(podman, name);
    }),
  );
}
