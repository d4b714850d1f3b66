import { z } from 'zod';
import { sha256 } from '../common/hash.ts';
import { storedSettingsSchema } from './settings.ts';

/** What a setup did to give a repository git hooks. It is done again in each clone that starts from its result. */
export const hooksSchema = z.object({
  /** The settings that it changed, each with all of its values. */
  settings: z.array(z.tuple([z.string(), z.array(z.string())])),
  files: z.array(z.object({ path: z.string(), link: z.boolean(), mode: z.number(), base64: z.string() })),
});
export type Hooks = z.infer<typeof hooksSchema>;

/** The hashes of the files that decide what a setup installs, by path. */
export type Manifests = Record<string, string>;

/** What setup left: all that a backend needs to start the session's machine, with no network. */
export const environmentSchema = z.object({
  /** The backend that made it, and the only one that can read `opaque`. */
  backend: z.string(),
  opaque: z.looseObject({ version: z.int() }),
  /** Differs between two environments whenever what setup installed may differ. */
  id: z.string(),
  /** The folders of the workspace that are the session's own, such as node_modules. */
  privateFolders: z.array(z.string()),
  /** By companion: the folders that hold its data. */
  companionFolders: z.record(z.string(), z.array(z.string())),
  /** The `migrate` command has succeeded. */
  migrated: z.boolean(),
  /** What is left to do once the sandbox runs, before anything else does. */
  unfinished: z
    .object({ hooks: hooksSchema.optional(), copies: z.boolean(), lostData: z.array(z.string()) })
    .optional(),
  builtFrom: storedSettingsSchema.pick({ image: true, containerfile: true, setup: true, private: true }),
  manifests: z.record(z.string(), z.string()),
  /** A limit of `null` is one that the backend cannot apply. */
  limits: z.object({ memoryBytes: z.number().nullable(), processes: z.number().nullable() }),
});
export type Environment = z.infer<typeof environmentSchema>;

/** The name under which one of a companion's folders is mounted and recorded. */
export const companionDataName = (companion: string, folder: string): string =>
  sha256(`${companion}:${folder}`);

export function changedManifests(before: Manifests, now: Manifests): string[] {
  return Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
}

export const dataLost = (names: string[]): string =>
  `The data of ${names.join(' and ')} was removed from Podman`;
