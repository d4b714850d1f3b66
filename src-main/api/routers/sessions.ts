import { z } from 'zod';
import { emptyDeleted, listDeleted, restoreSession } from '../../deletion/deleted.ts';
import { workAtRisk } from '../../deletion/risks.ts';
import { createSession, descriptionSchema, nameSchema, newSessionSchema } from '../../sessions/create.ts';
import { approveSession, editSession, planRebuild } from '../../sessions/edit.ts';
import { removeSession } from '../../sessions/remove.ts';
import { STATUSES } from '../../sessions/session.ts';
import { settingsSchema } from '../../sessions/settings.ts';
import { setStatus } from '../../sessions/status.ts';
import { viewOf } from '../../sessions/view.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

const settings = settingsSchema.optional();

export const sessionsRouter = router({
  list: procedure.query(({ ctx: { bench } }) =>
    bench.sessions.all().map((session) => viewOf(bench, session)),
  ),
  get: sessionProcedure.query(({ ctx: { bench }, input }) => viewOf(bench, bench.sessions.get(input.id))),
  settings: sessionProcedure.query(({ ctx, input }) => ctx.bench.sessions.get(input.id).settings),

  create: procedure
    .input(newSessionSchema)
    .mutation(async ({ ctx: { bench }, input }) => viewOf(bench, await createSession(bench, input))),

  approve: sessionProcedure.mutation(({ ctx, input }) => approveSession(ctx.bench, input.id)),

  rename: sessionProcedure
    .input(z.object({ name: nameSchema.min(1, 'A session needs a name.') }))
    .mutation(
      ({ ctx, input }) =>
        void ctx.bench.sessions.update(input.id, { name: input.name, nameIsGenerated: false }),
    ),

  setStatus: sessionProcedure
    .input(z.object({ status: z.enum(STATUSES) }))
    .mutation(({ ctx, input }) => setStatus(ctx.bench, input.id, input.status)),

  describe: sessionProcedure
    .input(z.object({ description: descriptionSchema }))
    .mutation(
      ({ ctx, input }) => void ctx.bench.sessions.update(input.id, { description: input.description }),
    ),

  planRebuild: sessionProcedure
    .input(z.object({ settings }))
    .query(({ ctx, input }) => planRebuild(ctx.bench.home, ctx.bench.sessions.get(input.id), input.settings)),

  edit: sessionProcedure
    .input(z.object({ settings, rebuild: z.boolean().optional(), connect: z.boolean().optional() }))
    .mutation(({ ctx, input }) => editSession(ctx.bench, input.id, input)),

  /** A mutation, because it may start a container and must never be refetched by itself. */
  workAtRisk: sessionProcedure.mutation(({ ctx, input }) => workAtRisk(ctx.bench, input.id, ctx.gone)),

  /** With `force`, it also erases a session that is under Recently deleted. */
  remove: procedure
    .input(z.object({ id: z.string(), force: z.boolean().default(false) }))
    .mutation(({ ctx: { bench, gone }, input: { id, force } }) =>
      force && bench.sessions.isStored(id) && !bench.sessions.has(id)
        ? emptyDeleted(bench, (each) => each.id === id)
        : removeSession(bench, id, force, gone),
    ),

  deleted: procedure.query(({ ctx }) => listDeleted(ctx.bench)),

  restore: procedure.input(z.object({ id: z.string() })).mutation(({ ctx: { bench }, input }) => {
    const session = restoreSession(bench, input.id);
    bench.changes.announce('storage');
    return viewOf(bench, session);
  }),
});
