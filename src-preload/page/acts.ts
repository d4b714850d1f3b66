import * as z from 'zod/mini';

const MAX_NAME_CHARS = 200;
/** Of a field's value. A longer one is not mirrored, since part of it would be a different input. */
const MAX_VALUE_CHARS = 100_000;

const short = z.string().check(z.maxLength(MAX_NAME_CHARS));
const index = z.int().check(z.minimum(0));
const share = z.number().check(z.minimum(-1), z.maximum(1));

/** Finds an element in another version of a page. It is only ever compared, never used as a selector. */
export const target = z.object({
  tag: short,
  /** What it goes by, surest first, each with its place among the shown elements that go by the same. */
  names: z
    .array(z.object({ by: z.enum(['test', 'id', 'field', 'words', 'link']), name: short, nth: index }))
    .check(z.maxLength(5)),
  /** Its place among all elements with its tag, and their number. */
  nth: index,
  of: index,
  shown: z.boolean(),
});

/** Something that the user did in one pane, for the others to do too. */
export const act = z.discriminatedUnion('kind', [
  z.object({
    kind: z.enum(['click', 'dblclick']),
    target,
    x: share,
    y: share,
    checked: z.optional(z.boolean()),
  }),
  z.object({
    kind: z.enum(['input', 'change']),
    target,
    value: z.string().check(z.maxLength(MAX_VALUE_CHARS)),
  }),
  z.object({ kind: z.literal('key'), target, key: short, code: short, shiftKey: z.boolean() }),
  /** Without a target it is the page that scrolls. */
  z.object({ kind: z.literal('scroll'), target: z.optional(target), x: share, y: share }),
]);

export type Act = z.output<typeof act>;
export type Target = z.output<typeof target>;
