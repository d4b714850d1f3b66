import { z } from 'zod';

// From version 1 to 2 of sessions and checkpoints: what only Podman understands moves to `environment.opaque`.

const environmentOfVersion1 = z.looseObject({
  image: z.string(),
  folders: z.array(z.looseObject({ path: z.string() })),
  companions: z.record(z.string(), z.looseObject({ volumes: z.record(z.string(), z.string()) })),
});

function upgradeEnvironment(stored: unknown, recordedImage?: unknown) {
  const { image, folders, git, companions, resources, shared, ...neutral } =
    environmentOfVersion1.parse(stored);
  return {
    ...neutral,
    backend: 'podman',
    opaque: { version: 1, image, folders, git, companions, resources, shared, recordedImage },
    id: image,
    privateFolders: folders.map(({ path }) => path),
    companionFolders: Object.fromEntries(
      Object.entries(companions).map(([name, { volumes }]) => [name, Object.keys(volumes)]),
    ),
  };
}

const anyObject = z.looseObject({});

function upgradeRecording(stored: unknown) {
  const { image, environment, ...rest } = anyObject.parse(stored);
  return { ...rest, environment: upgradeEnvironment(environment, image) };
}

export function upgradeSession({ environment, restoring, ...rest }: Record<string, unknown>) {
  const rewind = anyObject.optional().parse(restoring);
  return {
    ...rest,
    environment: environment ? upgradeEnvironment(environment) : null,
    ...(rewind && { restoring: { ...rewind, to: upgradeRecording(rewind.to) } }),
  };
}

export const upgradeCheckpoint = (checkpoint: Record<string, unknown>) => ({
  ...checkpoint,
  recording: upgradeRecording(checkpoint.recording),
});
