import { z } from 'zod';
import { environmentSchema } from './environment.ts';
import { workspaceSchema } from './workspace.ts';

/** All of a session but its chat, at one moment. Each string but `commit` names a tree of the snapshot store. */
export const recordingSchema = z.object({
  /** The workspace as Last turn sees it: without git's folder, packages and caches. */
  tree: z.string(),
  /** The whole workspace, but for its private folders. */
  files: z.string(),
  /** What the machine changed of its environment, outside the workspace. */
  root: z.string(),
  /** What was changed in each private folder, by its path. */
  folders: z.record(z.string(), z.string()),
  /** The companions' volumes. */
  data: z.string().nullable(),
  workspace: workspaceSchema,
  /** In place, in a repository: the commit that the user's HEAD was. Older recordings lack it. */
  commit: z.string().optional(),
  environment: environmentSchema,
});
export type Recording = z.infer<typeof recordingSchema>;

export const checkpointSchema = z.object({
  id: z.string(),
  label: z.string(),
  /** `undo` is what a session was just before a rewind. */
  reason: z.enum(['turn', 'request', 'undo']),
  createdAt: z.number(),
  /** The last row of the chat. */
  seq: z.number(),
  /** The workspace, for `Snapshots.compare`. */
  tree: z.string(),
  /** What it added to the snapshot store. */
  bytes: z.number(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** The parts of a recording that can hold work. */
const contentsSchema = recordingSchema.pick({ tree: true, data: true });
export type Contents = z.infer<typeof contentsSchema>;

export const storedCheckpointSchema = checkpointSchema.extend({
  recording: recordingSchema,
  /** Of an `undo`: what took its place, for Keep what that was made from, and the paths that stayed. */
  replacedBy: contentsSchema
    .extend({ base: contentsSchema.optional(), spared: z.array(z.string()).optional() })
    .optional(),
  /** The turns that had been undone by then. */
  undone: z.array(z.number()),
  /** A copy of the chat, made when a rewind left it. Until then the session's own rows are the checkpoint's. */
  chat: z.object({ tree: z.string(), turnTrees: z.array(z.string()) }).optional(),
});
export type StoredCheckpoint = z.infer<typeof storedCheckpointSchema>;

/** A rewind or fork that is decided and not yet finished. Every start of the sandbox carries on with it. */
export const restoringSchema = z.object({
  to: recordingSchema,
  /** The workspace that it replaces, if that is known. */
  from: z.string().nullable(),
  /** In place: paths that differ and yet stay as they are. */
  spared: z.array(z.string()).optional(),
  /** The workspace is done. */
  placed: z.boolean(),
});
export type Restoring = z.infer<typeof restoringSchema>;

export const contentTrees = (contents: (Contents | undefined)[]): string[] =>
  contents.flatMap((each) => (each ? [each.tree, each.data ?? []].flat() : []));

export const treesOf = ({ tree, files, root, folders, data }: Recording): string[] => [
  tree,
  files,
  root,
  ...Object.values(folders),
  ...(data ? [data] : []),
];
