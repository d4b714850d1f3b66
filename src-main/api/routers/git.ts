import { z } from 'zod';
import { findAuthor } from '../../git/commit.ts';
import { followHead } from '../../git/head.ts';
import { readReview } from '../../git/review.ts';
import type { SourceControl } from '../../git/sourceControl.ts';
import { readHistory, readStatus } from '../../git/status.ts';
import { listIgnoredInside, OBJECT_ID } from '../../sandbox/workspaceGit.ts';
import { router, sessionProcedure } from '../trpc.ts';

const path = z.string().regex(/^[^\0]+$/, 'That is not a path.');
const paths = z.array(path).min(1);
const include = z.array(path).optional();
const lines = z.object({ start: z.int().min(0), count: z.int().min(0) });
const hunk = z.object({ path, stamp: z.string(), old: lines, new: lines });
const version = z.object({ mode: z.string(), id: z.string().regex(OBJECT_ID).nullable() }).nullable();
const branch = z
  .string()
  .regex(/^[^\0]+$/, 'A branch needs a name.')
  .optional();
const oneLine = (what: string) =>
  z
    .string()
    .trim()
    .regex(/^[^\0\n]+$/, `Give ${what}.`);

const gitProcedure = sessionProcedure.use(({ ctx, input, next }) =>
  next({ ctx: { id: input.id, handle: ctx.sandbox.handle, session: ctx.sandbox.session } }),
);

interface Needs {
  sourceControl: SourceControl;
}

export const gitRouter = ({ sourceControl }: Needs) =>
  router({
    status: gitProcedure.query(({ ctx }) => readStatus(ctx.handle, ctx.session)),
    ignored: gitProcedure.query(({ ctx }) => listIgnoredInside(ctx.handle)),
    history: gitProcedure.query(({ ctx }) => readHistory(ctx.handle)),
    review: gitProcedure.query(({ ctx }) => readReview(ctx.handle, ctx.session)),
    author: gitProcedure.query(({ ctx }) => findAuthor(ctx.handle, ctx.session)),

    /** Takes a change as `status` or `review` gave it. */
    diff: gitProcedure
      .input(
        z.object({
          change: z.object({
            path,
            oldPath: path.optional(),
            within: z.string().optional(),
            before: version,
            after: version,
          }),
        }),
      )
      .query(({ input }) => sourceControl.diff(input.id, input.change)),

    stage: gitProcedure
      .input(z.object({ paths: paths.optional() }))
      .mutation(({ ctx, input }) => sourceControl.stage(ctx, input.paths)),
    unstage: gitProcedure
      .input(z.object({ paths: paths.optional() }))
      .mutation(({ ctx, input }) => sourceControl.unstage(ctx, input.paths)),
    moveHunk: gitProcedure
      .input(z.object({ from: z.enum(['staged', 'unstaged']), hunk }))
      .mutation(({ ctx, input }) => sourceControl.moveHunk(ctx, input.from, input.hunk)),

    discard: gitProcedure
      .input(z.object({ paths }))
      .mutation(({ ctx, input }) => sourceControl.discard(ctx, input.paths)),
    discardHunk: gitProcedure
      .input(z.object({ hunk }))
      .mutation(({ ctx, input }) => sourceControl.discardHunk(ctx, input.hunk)),
    undoDiscard: gitProcedure
      .input(z.object({ discard: z.int().optional() }))
      .mutation(({ ctx, input }) => sourceControl.undoDiscard(ctx, input.discard)),

    commit: gitProcedure
      .input(
        z.object({
          message: z.string().trim().min(1, 'A commit needs a message.'),
          all: z.boolean().optional(),
          author: z.object({ name: oneLine('your name'), email: oneLine('your email address') }).optional(),
        }),
      )
      .mutation(({ ctx, input }) => sourceControl.commit(ctx, input)),
    abortMerge: gitProcedure.mutation(({ ctx }) => sourceControl.abortMerge(ctx)),
    start: gitProcedure.mutation(({ ctx }) => sourceControl.startRepository(ctx)),

    /** A mutation, because it may start a container and must never be refetched by itself. */
    planLanding: gitProcedure
      .input(z.object({ include }))
      .mutation(({ ctx, input }) => sourceControl.planLanding(ctx, input.include)),
    land: gitProcedure
      .input(
        z.object({
          how: z.enum(['branch', 'apply']),
          branch,
          expect: z.string().optional(),
          include,
          replace: z.boolean().optional(),
        }),
      )
      .mutation(({ ctx, input }) => sourceControl.land(ctx, input)),
    update: gitProcedure.mutation(({ ctx }) => sourceControl.updateFromBase(ctx)),

    /** These need no sandbox. */
    head: gitProcedure.subscription(({ ctx, signal }) => followHead(ctx.sandbox, signal)),
    remote: gitProcedure.query(({ input }) => sourceControl.remote(input.id)),
    push: gitProcedure
      .input(z.object({ branch }))
      .mutation(({ ctx, input }) => sourceControl.push(ctx, input.branch)),
    githubPage: gitProcedure.mutation(({ ctx }) => sourceControl.githubPage(ctx.id)),
  });
