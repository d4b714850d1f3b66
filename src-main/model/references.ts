import { z } from 'zod';

export const MAX_REFERENCE_CHARS = 20_000;

const text = z.string().max(MAX_REFERENCE_CHARS);
const line = z.int().min(1);

/** Something that the user pointed at, which goes with their next message only. Its text is untrusted. */
export const referenceSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('file'), path: text }),
  z.object({ kind: z.literal('code'), path: text, startLine: line, endLine: line, text }),
  /** On a line of a diff. `side` is `old` for a removed line. */
  z.object({
    kind: z.literal('comment'),
    path: text,
    line,
    side: z.enum(['old', 'new']),
    code: text,
    comment: text,
  }),
  z.object({
    kind: z.literal('element'),
    route: text,
    selector: text,
    snippet: text,
    component: text.optional(),
    /** `path:line`, where the dev build tells it. */
    source: text.optional(),
  }),
  /** A selection in a terminal or a log; `from` names which. */
  z.object({ kind: z.literal('output'), from: text, text }),
  /** What "Fix this" gathers. */
  z.object({
    kind: z.literal('error'),
    message: text,
    route: text,
    clicks: z.array(text).max(20),
    logs: text,
  }),
]);

export type Reference = z.infer<typeof referenceSchema>;
