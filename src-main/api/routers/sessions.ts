import { z } from 'zod';
import { listDeleted } from '../../deletion/deleted.ts';
import type { Deletion } from '../../deletion/deletion.ts';
import type { WorkAtRisk } from '../../deletion/risks.ts';
import { descriptionSchema, nameSchema, STATUSES } from '../../model/session.ts';
import { settingsSchema } from '../../model/settings.ts';
import type { SessionCreator } from '../../sessions/create.ts';
import { newSessionSchema } from '../../sessions/create.ts';
import type { SessionEditor } from '../../sessions/edit.ts';
import { setStatus } from '../../sessions/status.ts';
import type { SessionViews } from '../../sessions/view.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

const settings = settingsSchema.optional();

interface Needs {
  sessions: SessionStore;
  views: SessionViews;
  creator: SessionCreator;
  editor: SessionEditor;
  deletion: Deletion;
  risks: WorkAtRisk;
}

export const sessionsRouter = ({ sessions, views, creator, editor, deletion, risks }: Needs) =>
  router({
    list: procedure.query(() => sessions.all().map((session) => views.of(session))),
    get: sessionProcedure.query(({ input }) => views.of(sessions.get(input.id))),
    settings: sessionProcedure.query(({ input }) => sessions.get(input.id).settings),

    create: procedure
      .input(newSessionSchema)
      .mutation(async ({ input }) => views.of(await creator.create(input))),

    approve: sessionProcedure.mutation(({ input }) => editor.approve(input.id)),

    rename: sessionProcedure
      .input(z.object({ name: nameSchema.min(1, 'A session needs a name.') }))
      .mutation(({ input }) => void sessions.update(input.id, { name: input.name, nameIsGenerated: false })),

    setStatus: sessionProcedure
      .input(z.object({ status: z.enum(STATUSES) }))
      .mutation(({ ctx, input }) =>
        setStatus({ sessions, sandboxes: ctx.sandboxes }, input.id, input.status),
      ),

    describe: sessionProcedure
      .input(z.object({ description: descriptionSchema }))
      .mutation(({ input }) => void sessions.update(input.id, { description: input.description })),

    planRebuild: sessionProcedure
      .input(z.object({ settings }))
      .query(({ input }) => editor.planRebuild(input.id, input.settings)),

    edit: sessionProcedure
      .input(z.object({ settings, rebuild: z.boolean().optional(), connect: z.boolean().optional() }))
      .mutation(({ input }) => editor.edit(input.id, input)),

    /** A mutation, because it may start a container and must never be refetched by itself. */
    workAtRisk: sessionProcedure.mutation(({ ctx, input }) => risks.find(input.id, ctx.gone)),

    /** With `force`, it also erases a session that is under Recently deleted. */
    remove: procedure
      .input(z.object({ id: z.string(), force: z.boolean().default(false) }))
      .mutation(({ ctx, input }) => deletion.removeOrErase(input.id, input.force, ctx.gone)),

    deleted: procedure.query(() => listDeleted(sessions)),

    restore: procedure
      .input(z.object({ id: z.string() }))
      .mutation(({ input }) => views.of(deletion.restore(input.id))),
  });
