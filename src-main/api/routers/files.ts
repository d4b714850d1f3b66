import { z } from 'zod';
import type { Files } from '../../files/files.ts';
import { searchFiles } from '../../files/search.ts';
import { ENCODINGS, MAX_FILE_BYTES } from '../../model/fileLimits.ts';
import { listFolder } from '../../sandbox/workspaceFiles.ts';
import type { UnsavedStore } from '../../store/unsaved.ts';
import { router, sessionProcedure } from '../trpc.ts';

const path = z.string().max(16_384, 'That path is too long.');
const query = z.string().max(1000, 'That is too long to search for.');
const encoding = z.enum(Object.keys(ENCODINGS));
const text = z.string().max(MAX_FILE_BYTES, 'That text is too long to save.');
const version = z.string().max(64);
const atPath = sessionProcedure.input(z.object({ path }));

interface Needs {
  files: Files;
  unsaved: UnsavedStore;
}

export const filesRouter = ({ files, unsaved }: Needs) =>
  router({
    list: atPath.query(({ ctx, input }) => listFolder(ctx.sandbox.handle, input.path)),

    find: sessionProcedure
      .input(z.object({ query }))
      .query(({ ctx, input }) => files.index.find(ctx.sandbox.handle, input.query)),

    filter: sessionProcedure
      .input(z.object({ query }))
      .query(({ ctx, input }) => files.index.filter(ctx.sandbox.handle, input.query)),

    search: sessionProcedure
      .input(
        z.object({
          query: query.regex(/^[^\0\n]+$/, 'Search for one line of text.'),
          matchCase: z.boolean().optional(),
          regex: z.boolean().optional(),
        }),
      )
      .query(({ ctx, input, signal }) => searchFiles(ctx.sandbox.handle, input, signal)),

    watch: sessionProcedure.subscription(({ ctx, signal }) => files.watch(ctx.sandbox, signal)),

    encodings: sessionProcedure.query(() => ENCODINGS),

    open: atPath
      .input(z.object({ encoding: encoding.optional(), known: z.string().optional() }))
      .query(({ ctx, input }) => files.open(ctx.sandbox, input.path, input.encoding, input.known)),
    save: atPath
      .input(z.object({ text, hash: z.string().nullable(), encoding, convertTo: encoding.optional() }))
      .mutation(({ ctx, input }) => files.save(ctx.sandbox, input)),
    create: atPath
      .input(z.object({ folder: z.boolean() }))
      .mutation(({ ctx, input }) => files.create(ctx.sandbox, input.path, input.folder)),
    move: sessionProcedure
      .input(z.object({ from: path, to: path }))
      .mutation(({ ctx, input }) => files.move(ctx.sandbox, input.from, input.to)),
    /** Gives the number that `git.undoDiscard` takes. */
    remove: atPath
      .input(z.object({ forGood: z.boolean().optional() }))
      .mutation(({ ctx, input }) => files.remove(ctx.sandbox, input.path, input.forGood)),

    /** These need no sandbox. */
    unsavedPaths: sessionProcedure.query(({ input }) => unsaved.paths(input.id)),
    unsavedVersions: sessionProcedure.query(({ input }) => unsaved.versions(input.id)),
    unsaved: atPath
      .input(z.object({ version: version.optional() }))
      .query(({ input }) => unsaved.get(input.id, input.path, input.version)),
    keepUnsaved: atPath
      .input(
        z.object({
          unsaved: z.object({ text, hash: z.string().nullable(), encoding }).nullable(),
          versions: z.object({ version, replaces: z.array(version) }).optional(),
        }),
      )
      .mutation(({ input }) => unsaved.set(input.id, input.path, input.unsaved, input.versions)),
  });
