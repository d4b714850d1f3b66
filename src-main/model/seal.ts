import { z } from 'zod';
import { hooksSchema } from './environment.ts';

const strings = z.array(z.string());
const byName = z.record(z.string(), z.string());

/** An image, by id, or a volume, by name, that Berth made. */
export const resourcesSchema = z.array(z.object({ kind: z.enum(['image', 'volume']), name: z.string() }));
export type Resource = z.infer<typeof resourcesSchema>[number];

/** All of a workspace that a setup depended on, by relative path. */
const inputsSchema = z.object({
  /** The files that it opened, and every link: a hash of the contents, or the target. */
  files: byName,
  /** The folders that it listed: a hash of their names. */
  folders: byName,
  /** What it may have looked for without opening it, and whether that was there. */
  probes: z.record(z.string(), z.boolean()),
});
export type Inputs = z.infer<typeof inputsSchema>;

/** The result of one setup, which any session with the same key starts from. */
export const sealSchema = z.object({
  image: z.string(),
  /** Dependency volumes, by their folder in the workspace. */
  volumes: byName,
  /** Setup also wrote elsewhere in the workspace, so each new session runs it again. */
  rerun: z.boolean(),
  /** The project, image, command and manifests, as a hash. Several seals may share one, each with other inputs. */
  recipe: z.string().optional(),
  /** What setup read. Unknown where it could not be watched, and in the seals of version 0.1.0. */
  inputs: inputsSchema.optional(),
  /** The ignored files that it was given. */
  given: strings.optional(),
  /** The entries of `copy` that it could read, and so may hold. */
  shown: strings.optional(),
  hooks: hooksSchema.optional(),
  /** It set git hooks in place, where what a clone would lack cannot be told from what the user had already. */
  inPlaceOnly: z.boolean().optional(),
  /** All that it needs, the base image too if Berth built that. */
  resources: resourcesSchema,
  /** What it was made from, for offering it as a project's last good environment. */
  origin: z.object({ project: z.string(), time: z.number(), manifests: byName }).optional(),
});
export type Seal = z.infer<typeof sealSchema>;
