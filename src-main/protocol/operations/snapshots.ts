import { z } from 'zod';
import type { Entry } from '../snapshotTree.ts';
import { count, MAX_PATH_BYTES, operation, sha256Hex, strings } from './define.ts';

const details = {
  name: z
    .string()
    .max(255)
    .regex(/^(?!\.\.?$)[^/\0\u0100-\uffff]+$/),
  mode: z.int().min(0).max(0o7777),
  size: count,
  uid: count.optional(),
  gid: count.optional(),
  mtime: z.int().optional(),
};

/** An entry as `snapshot.folders` lists it. */
export const listedEntrySchema = z.discriminatedUnion('kind', [
  z.object({ ...details, kind: z.enum(['file', 'pieces', 'folder']), ref: sha256Hex }),
  z.object({ ...details, kind: z.enum(['link', 'unkept']), ref: z.string().max(MAX_PATH_BYTES) }),
]);

/** An entry of the host's own store, which was checked when it came in. */
const entry = z.custom<Entry | null>();

const root = z.string();
const exact = z.object({ since: z.number() }).optional();
/** What decides the entry that a file gets. */
const detail = z.object({ maxFileBytes: count, exact });

const step = z.object({
  path: z.string(),
  /** What is to be there. */
  to: entry,
  /** In a folder that is in use: what must be there now. */
  from: entry.optional(),
  /** How many of the body's next bytes are its contents. */
  length: count,
  /** For a folder, ahead of its contents. With `only`, all else in it goes; what is `inherited` should be there already. */
  open: z.object({ only: strings.optional(), inherited: strings.optional() }).optional(),
});
export type RestoreStep = z.infer<typeof step>;

const database = detail.extend({
  root,
  folder: z.string().optional(),
  /** `draft` is where a file's new contents wait. */
  members: z.array(z.object({ path: z.string(), from: entry, to: entry, draft: z.string().optional() })),
});

/** Recording folders and bringing them back. Paths below a root are byte strings. */
export const SNAPSHOT_OPERATIONS = {
  /** Walks a folder and gives the hash of its tree. Only files whose stat changed are read. */
  'snapshot.scan': operation({
    input: detail.extend({
      root,
      skipNames: strings,
      skipPaths: strings,
      skipMarkers: strings,
      maxEntries: count,
      maxBytes: count,
    }),
    result: sha256Hex,
  }),
  /** The entries of folders of the last scan. There can be very many, so the caller checks them in steps. */
  'snapshot.folders': operation({
    input: z.object({ root, exact, paths: strings }),
    result: z.array(z.array(z.unknown())),
    onePer: 'paths',
  }),
  /** Sends files, or one piece of each, one after another and gives their lengths: `null` for one that has gone. */
  'snapshot.files': operation({
    input: z.object({ root, files: z.array(z.object({ path: z.string(), piece: count.optional() })) }),
    result: z.array(count.nullable()),
    onePer: 'files',
  }),
  /**
   * Takes the steps in order, and gives for each the paths that it did not bring back. With `inUse`, others may
   * be writing to the folder, so a step touches only what is still as its `from` says.
   */
  'snapshot.restore': operation({
    input: z.object({ root, steps: z.array(step), inUse: detail.optional() }),
    result: z.array(strings),
    onePer: 'steps',
  }),
  /** Whether every file of a database is as one of the two snapshots has it. A mix is a swap that was interrupted. */
  'snapshot.checkDatabase': operation({ input: database, result: z.boolean() }),
  /** Replaces all files of a database, or none. */
  'snapshot.swapDatabase': operation({ input: database, result: z.boolean() }),
  /** The hashes of the files at and below these paths of the workspace, but for caches and the `skip` folders. */
  'fingerprint.files': operation({
    input: z.object({ paths: strings, skip: strings, sources: strings }),
    result: z.array(z.tuple([z.string(), sha256Hex])),
  }),
  /** A hash that changes with the data in a companion's volume, but not when its server only starts or stops. */
  'fingerprint.data': operation({ input: z.object({ root }), result: z.string() }),
};
