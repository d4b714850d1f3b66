import { z } from 'zod';
import { listFolder, makeFolder, moveEntry, removeEntry, writeWorkspaceFile } from '../../files/files.ts';
import { ENCODINGS, MAX_FILE_BYTES } from '../../files/limits.ts';
import { searchFiles } from '../../files/search.ts';
import { watchWorkspace } from '../../files/watch.ts';
import { deleteUndoably } from '../../git/discard.ts';
import { router, sessionProcedure } from '../trpc.ts';

const path = z.string().max(16_384, 'That path is too long.');
const query = z.string().max(1000, 'That is too long to search for.');
const encoding = z.enum(Object.keys(ENCODINGS));
const text = z.string().max(MAX_FILE_BYTES, 'That text is too long to save.');
const version = z.string().max(64);
const atPath = sessionProcedure.input(z.object({ path }));

const FOLLOW_CONTENT = ['git.status', 'git.review', 'git.diff', 'git.history'];
const FOLLOW_NAMES = ['files.list', 'files.filter', 'files.find', 'git.ignored'];

// It brings the tables of every encoding, so it loads with the first file.
const editor = () => import('../../files/editor.ts');

/** Windows see the result at once, without waiting for the watch. */
const changing = sessionProcedure.use(async ({ ctx, input, next }) => {
  const result = await next();
  ctx.bench.fileIndex.forget(ctx.sandbox.handle);
  for (const topic of ['files.list', 'git.status']) ctx.bench.changes.announce(topic, input.id);
  return result;
});

export const filesRouter = router({
  list: atPath.query(({ ctx, input }) => listFolder(ctx.sandbox.handle, input.path)),

  find: sessionProcedure
    .input(z.object({ query }))
    .query(({ ctx, input }) => ctx.bench.fileIndex.find(ctx.sandbox.handle, input.query)),

  filter: sessionProcedure
    .input(z.object({ query }))
    .query(({ ctx, input }) => ctx.bench.fileIndex.filter(ctx.sandbox.handle, input.query)),

  search: sessionProcedure
    .input(
      z.object({
        query: query.regex(/^[^\0\n]+$/, 'Search for one line of text.'),
        matchCase: z.boolean().optional(),
        regex: z.boolean().optional(),
      }),
    )
    .query(({ ctx, input, signal }) => searchFiles(ctx.sandbox.handle, input, signal)),

  watch: sessionProcedure.subscription(async function* ({ ctx: { bench, sandbox }, input, signal }) {
    for await (const change of watchWorkspace(
      sandbox.handle,
      bench.sessions.get(input.id).workspace.path,
      signal,
    )) {
      if (change.names) bench.fileIndex.forget(sandbox.handle);
      for (const topic of [...FOLLOW_CONTENT, ...(change.names ? FOLLOW_NAMES : [])])
        bench.changes.announce(topic, input.id);
      yield change;
    }
  }),

  encodings: sessionProcedure.query(() => ENCODINGS),

  open: atPath
    .input(z.object({ encoding: encoding.optional(), known: z.string().optional() }))
    .query(async ({ ctx, input }) =>
      (await editor()).openText(ctx.sandbox.handle, input.path, input.encoding, input.known),
    ),

  save: changing
    .input(z.object({ path, text, hash: z.string().nullable(), encoding, convertTo: encoding.optional() }))
    .mutation(async ({ ctx, input }) => {
      await ctx.sandbox.wake();
      const { saveText } = await editor();
      return (await ctx.bench.records.userSave(input.id, () => saveText(ctx.sandbox.handle, input))).file;
    }),

  create: changing
    .input(z.object({ path, folder: z.boolean() }))
    .mutation(async ({ ctx: { bench, sandbox }, input: { id, path, folder } }) => {
      if (folder) await makeFolder(sandbox.handle, path);
      else
        await bench.records.userSave(id, () =>
          writeWorkspaceFile(sandbox.handle, path, Buffer.alloc(0), null),
        );
    }),

  move: changing
    .input(z.object({ from: path, to: path }))
    .mutation(({ ctx: { bench, sandbox }, input: { id, from, to } }) =>
      bench.records.userChange(id, [from, to], () => moveEntry(sandbox.handle, from, to)),
    ),

  /** Gives the number that `git.undoDiscard` takes. What is too large to keep is refused, unless it goes `forGood`. */
  remove: changing
    .input(z.object({ path, forGood: z.boolean().optional() }))
    .mutation(({ ctx: { bench, sandbox }, input: { id, path, forGood } }) =>
      bench.records.userChange(id, [path], async () => {
        if (!forGood)
          return deleteUndoably({ handle: sandbox.handle, store: bench.discards, sessionId: id }, path);
        await removeEntry(sandbox.handle, path);
        return null;
      }),
    ),

  /** These need no sandbox. */
  unsavedPaths: sessionProcedure.query(({ ctx, input }) => ctx.bench.unsaved.paths(input.id)),
  unsavedVersions: sessionProcedure.query(({ ctx, input }) => ctx.bench.unsaved.versions(input.id)),
  unsaved: atPath
    .input(z.object({ version: version.optional() }))
    .query(({ ctx, input }) => ctx.bench.unsaved.get(input.id, input.path, input.version)),
  keepUnsaved: atPath
    .input(
      z.object({
        unsaved: z.object({ text, hash: z.string().nullable(), encoding }).nullable(),
        succession: z.object({ version, replaces: z.array(version) }).optional(),
      }),
    )
    .mutation(({ ctx: { bench }, input }) => {
      bench.unsaved.set(input.id, input.path, input.unsaved, input.succession);
      bench.changes.announce('files.unsavedVersions', input.id);
    }),
});
