import { z } from 'zod';
import { count, MAX_PATH_BYTES, nothing, operation, strings } from './define.ts';

const path = z.string();
const name = z.string().regex(/^(?!\.\.?$)[^/\0]+$/);
const realPath = z
  .string()
  .max(MAX_PATH_BYTES)
  .refine((text) => text.split('/').every((each) => name.safeParse(each).success));

const listed = z.object({
  /** From the listed entry: '' for itself, and else with a leading slash. */
  path: z.string().max(MAX_PATH_BYTES),
  /** `other` is a socket, pipe or device. */
  kind: z.enum(['file', 'folder', 'other']),
  mode: z.int(),
  stamp: z.string().max(100),
});
export type ListedEntry = z.infer<typeof listed>;

const contents = z.object({ link: z.boolean(), mode: z.int(), length: count });

/** The workspace's files. Paths are relative to it. */
export const FILE_OPERATIONS = {
  'files.list': operation({
    input: z.object({ path }),
    result: z.array(z.object({ name, folder: z.boolean(), link: z.boolean() })),
  }),
  /** Sends the file's bytes. */
  'files.read': operation({ input: z.object({ path, maxBytes: count }) }),
  /**
   * Saves the body atomically, and gives the path that links led to. `ifMatch` is the hash that the file must
   * still have, `null` if it must not exist, or left out for either.
   */
  'files.write': operation({ input: z.object({ path, ifMatch: z.string().nullish() }), result: realPath }),
  'files.makeFolder': operation({ input: z.object({ path }) }),
  'files.move': operation({ input: z.object({ from: path, to: path }) }),
  /** With `prune`, folders that this leaves empty go too, as they do for git. */
  'files.remove': operation({ input: z.object({ path, prune: z.boolean().optional() }) }),
  /** For each path, something that changes when its content does. '' if it is missing. */
  'files.stamps': operation({
    input: z.object({ paths: strings }),
    result: z.array(z.string().max(64)),
    onePer: 'paths',
  }),
  /** Sends each file's bytes or link's target, one after another, and gives their lengths: `null` for one that is missing. */
  'files.readEntries': operation({
    input: z.object({ paths: strings, maxBytes: count }),
    result: z.array(contents.nullable()),
    onePer: 'paths',
  }),
  /** Puts back what `files.readEntries` gave, in order. Each takes the next bytes of the body. */
  'files.placeEntries': operation({
    input: z.object({ entries: z.array(contents.extend({ path, folder: z.boolean().optional() })) }),
  }),
  /** An entry and all below it, each folder before its contents. `null` if that is more than the limits. */
  'files.listDeep': operation({
    input: z.object({ path, maxEntries: count, maxBytes: count }),
    result: z.array(listed).nullable(),
  }),
  /** Removes what `files.listDeep` gave, but nothing that was made or changed since. */
  'files.removeListed': operation({ input: z.object({ path, listed: z.array(listed) }) }),
  /** Sends the paths of up to `max` files, each ended by a NUL. */
  'files.walk': operation({ input: z.object({ max: count }) }),
  /** Emits once it watches, and then after each burst of changes: whether names came or went in it. */
  'files.watch': operation({
    input: z.object({ ignored: strings }),
    message: z.object({ names: z.boolean() }),
  }),
  /** Tells watchers of files that changed on the host. Their folders' watchers then find new and removed ones. */
  'files.raiseEvents': operation({ input: z.object({ paths: strings }) }),
  /** Puts a copy of an attachment where commands can use it. */
  'attachment.place': operation({ input: z.object({ file: z.string() }) }),
  /** The distinct names of the workspace's files. */
  'share.fileNames': operation({ input: nothing, result: strings }),
};
