import { z } from 'zod';
import { commit, findAuthor, refuseInPlace, stage, startRepository, unstage } from '../../git/commit.ts';
import { discardFiles, discardHunk, undoDiscard } from '../../git/discard.ts';
import { followHead } from '../../git/head.ts';
import { gitInside, OBJECT_ID } from '../../git/inside.ts';
import { land, planLanding } from '../../git/land.ts';
import { findRemote, githubPage, push } from '../../git/remote.ts';
import { readReview } from '../../git/review.ts';
import { listIgnored, readHistory, readStatus } from '../../git/status.ts';
import { updateFromBase } from '../../git/update.ts';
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

const reading = sessionProcedure.use(({ ctx: { bench, sandbox }, input, next }) =>
  next({
    ctx: {
      handle: sandbox.handle,
      session: bench.sessions.get(input.id),
      store: bench.discards,
      sessionId: input.id,
    },
  }),
);

const writing = reading.use(async ({ ctx: { bench, gone }, input, next }) => {
  const result = await bench.gitQueue.run(() => next(), input.id, gone);
  for (const topic of ['git', 'files.list']) bench.changes.announce(topic, input.id);
  return result;
});

const writingInGit = writing.use(({ ctx, next }) => {
  refuseInPlace(ctx.session);
  return next();
});

export const gitRouter = router({
  status: reading.query(({ ctx }) => readStatus(ctx.handle, ctx.session)),
  ignored: reading.query(({ ctx }) => listIgnored(ctx.handle)),
  history: reading.query(({ ctx }) => readHistory(ctx.handle)),
  review: reading.query(({ ctx }) => readReview(ctx.handle, ctx.session)),
  author: reading.query(({ ctx }) => findAuthor(ctx.handle, ctx.session)),

  /** Takes a change as `status` or `review` gave it. */
  diff: reading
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
    .query(async ({ ctx, input }) => (await import('../../git/sides.ts')).readDiff(ctx, input.change)),

  stage: writingInGit
    .input(z.object({ paths: paths.optional() }))
    .mutation(({ ctx, input }) => stage(ctx.handle, ctx.bench.unsaved.paths(input.id), input.paths)),
  unstage: writingInGit
    .input(z.object({ paths: paths.optional() }))
    .mutation(({ ctx, input }) => unstage(ctx.handle, input.paths)),
  moveHunk: writingInGit
    .input(z.object({ from: z.enum(['staged', 'unstaged']), hunk }))
    .mutation(async ({ ctx, input }) =>
      (await import('../../git/hunks.ts')).moveHunk(ctx, input.from, input.hunk),
    ),

  discard: writing.input(z.object({ paths })).mutation(({ ctx, input }) => discardFiles(ctx, input.paths)),
  discardHunk: writing.input(z.object({ hunk })).mutation(({ ctx, input }) => discardHunk(ctx, input.hunk)),
  undoDiscard: writing
    .input(z.object({ discard: z.int().optional() }))
    .mutation(({ ctx, input }) => undoDiscard(ctx, input.discard)),

  commit: writingInGit
    .input(
      z.object({
        message: z.string().trim().min(1, 'A commit needs a message.'),
        all: z.boolean().optional(),
        author: z.object({ name: oneLine('your name'), email: oneLine('your email address') }).optional(),
      }),
    )
    .mutation(({ ctx, input }) => commit(ctx.handle, ctx.session, input, ctx.bench.unsaved.paths(input.id))),
  abortMerge: writingInGit.mutation(
    async ({ ctx }) => void (await gitInside(ctx.handle, ['merge', '--abort'])),
  ),
  start: writing.mutation(({ ctx }) => startRepository(ctx.handle, ctx.session)),

  /** A mutation, because it may start a container and must never be refetched by itself. */
  planLanding: writing
    .input(z.object({ include }))
    .mutation(({ ctx, input }) => planLanding(ctx.bench, input.id, input.include, ctx.gone)),
  land: writing
    .input(
      z.object({
        how: z.enum(['branch', 'apply']),
        branch,
        expect: z.string().optional(),
        include,
        replace: z.boolean().optional(),
      }),
    )
    .mutation(({ ctx, input }) => land(ctx.bench, input.id, input, ctx.gone)),
  update: writing.mutation(({ ctx, input }) => updateFromBase(ctx.bench, input.id, ctx.gone)),

  /** These need no sandbox. */
  head: reading.subscription(({ ctx, signal }) => followHead(ctx.session.workspace.path, signal)),
  remote: reading.query(async ({ ctx }) => {
    const remote = await findRemote(ctx.session);
    return remote && { name: remote.name, github: remote.github };
  }),
  push: reading
    .input(z.object({ branch }))
    .mutation(({ ctx, input }) => push(ctx.bench.landings, ctx.session, input.branch, ctx.gone)),
  githubPage: reading.mutation(({ ctx }) =>
    githubPage(ctx.bench.home, ctx.session, ctx.bench.landings.lastBranch(ctx.sessionId)),
  ),
});
