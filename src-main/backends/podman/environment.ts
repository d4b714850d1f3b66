import { z } from 'zod';
import { BerthError } from '../../common/errors.ts';
import type { Environment } from '../../model/environment.ts';
import type { Resource } from '../../model/seal.ts';
import { resourcesSchema } from '../../model/seal.ts';
import type { Session } from '../../model/session.ts';
import { SPARE } from '../../protocol/layout.ts';
import { RecordFormat } from '../../store/recordFormat.ts';
import type { Mount } from './engine/spec.ts';

const BACKEND = 'podman';

/** A folder of the workspace that is the session's own, such as node_modules. */
const privateFolderSchema = z.object({
  path: z.string(),
  /** The volume that takes the session's writes. */
  upper: z.string(),
  /** The sealed volume below it, and the scratch volume that an overlay needs. */
  sealed: z.object({ lower: z.string(), work: z.string() }).optional(),
});
export type PrivateFolder = z.infer<typeof privateFolderSchema>;

const opaqueSchema = z.object({
  image: z.string(),
  /** In a checkpoint: the image that the container was made from, which differs once it has been made anew. */
  recordedImage: z.string().optional(),
  folders: z.array(privateFolderSchema),
  /** The volume with a git for images that have none. */
  git: z.string().optional(),
  companions: z.record(
    z.string(),
    z.object({
      /** The image as the settings name it, and its id. */
      named: z.string(),
      image: z.string(),
      /** All of its state: volumes, by their folder in the companion. */
      volumes: z.record(z.string(), z.string()),
    }),
  ),
  /** All that the session claims. */
  resources: resourcesSchema,
  /** Those of them that never change, and that other sessions may start from. */
  shared: resourcesSchema,
});

const FORMAT = new RecordFormat("a session's images and volumes", opaqueSchema);

/** An environment as this backend works with it. */
export type PodmanEnvironment = z.infer<typeof opaqueSchema> &
  Pick<Environment, 'migrated' | 'unfinished' | 'builtFrom' | 'manifests' | 'limits'>;

export function unpack({
  backend,
  opaque,
  migrated,
  unfinished,
  builtFrom,
  manifests,
  limits,
}: Environment): PodmanEnvironment {
  if (backend !== BACKEND)
    throw new BerthError('failed', `Podman cannot start an environment that "${backend}" made.`);
  return { ...FORMAT.check(opaque), migrated, unfinished, builtFrom, manifests, limits };
}

export function pack({
  migrated,
  unfinished,
  builtFrom,
  manifests,
  limits,
  ...opaque
}: PodmanEnvironment): Environment {
  return {
    backend: BACKEND,
    opaque: { version: 1, ...opaque },
    id: opaque.image,
    privateFolders: opaque.folders.map(({ path }) => path),
    companionFolders: Object.fromEntries(
      Object.entries(opaque.companions).map(([name, { volumes }]) => [name, Object.keys(volumes)]),
    ),
    ...{ migrated, unfinished, builtFrom, manifests, limits },
  };
}

export const environmentOf = ({ environment }: Session): PodmanEnvironment | null =>
  environment && unpack(environment);

/** The images and sealed volumes that recorded environments lie on. */
export const resourcesOf = (recorded: Environment[]): Resource[] =>
  recorded
    .map(unpack)
    .flatMap(({ image, recordedImage = image, resources, shared }) => [
      ...shared,
      ...resources.filter(({ kind }) => kind === 'image'),
      ...(recordedImage === image ? [] : [{ kind: 'image' as const, name: recordedImage }]),
    ]);

export const companionResources = (environment: PodmanEnvironment | null): Resource[] =>
  Object.values(environment?.companions ?? {}).flatMap(({ volumes }) =>
    Object.values(volumes).map((name): Resource => ({ kind: 'volume', name })),
  );

export const gitMounts = (volume: string | undefined): Mount[] =>
  volume ? [{ kind: 'volume', volume, target: SPARE, readOnly: true }] : [];

export const environmentLost = () =>
  new BerthError('setup', "The session's image or installed packages were removed from Podman.", {
    fix: 'Rebuild the session, in the window or with `berth rebuild`. Its files are safe.',
  });
