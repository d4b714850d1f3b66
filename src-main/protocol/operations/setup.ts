import { z } from 'zod';
import { nothing, operation, strings } from './define.ts';

const paths = z.array(z.string().refine((file) => !/(^|\/)\.\.(\/|$)|^\/|[\\\0]/.test(file)));

/** What runs before and after a setup command. A name that is no plain relative path makes a whole result `null`. */
export const SETUP_OPERATIONS = {
  'setup.prepare': operation({ input: z.object({ home: z.string().optional() }) }),
  /** Begins to follow what is read and written in the workspace, outside `.git` and the `skip` folders. */
  'setup.watch': operation({ input: z.object({ skip: strings }) }),
  /** What was opened of that which was there before, and the links through which that may have happened. */
  'setup.reads': operation({
    input: nothing,
    result: z.object({ files: paths, folders: paths, links: paths }).nullable().catch(null),
  }),
  /** The hook files that were written, and whether anything else was written, added or removed. */
  'setup.writes': operation({
    input: z.object({ hooksPath: z.string().optional() }),
    result: z.object({ hooks: paths, rewritten: paths, elsewhere: z.boolean() }).nullable().catch(null),
  }),
  'setup.dropCaches': operation({ input: z.object({ folders: strings }) }),
};

/** Paths relative to the workspace. */
export interface Reads {
  files: string[];
  folders: string[];
}
