import { z } from 'zod';
import type { Models } from '../../agent/models.ts';
import type { Permissions } from '../../agent/permissions.ts';
import { ANSWERS } from '../../agent/permissions.ts';
import type { TurnRecords } from '../../agent/turnRecords.ts';
import type { Turns } from '../../agent/turns.ts';
import type { TurnUndo } from '../../agent/undo.ts';
import type { Artifacts } from '../../artifacts/artifacts.ts';
import type { ArtifactOrigin } from '../../artifacts/origin.ts';
import type { Chat } from '../../chat/chat.ts';
import { choiceSchema, sendSchema } from '../../model/message.ts';
import type { Sandboxes } from '../../sandbox/sandboxes.ts';
import type { SessionEditor } from '../../sessions/edit.ts';
import { withActiveSession } from '../../sessions/status.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';
import { modelsRouter } from './agentModels.ts';

const queuedProcedure = sessionProcedure.input(z.object({ messageId: z.string() }));
/** `seq` names a turn by its end row. Without it, it is the last turn. */
const turnProcedure = sessionProcedure.input(z.object({ seq: z.int().optional() }));

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  chat: Chat;
  turns: Turns;
  turnUndo: TurnUndo;
  permissions: Permissions;
  records: TurnRecords;
  models: Models;
  artifacts: Artifacts;
  artifactOrigin: ArtifactOrigin;
  editor: SessionEditor;
}

export const agentRouter = ({
  sessions,
  sandboxes,
  chat,
  turns,
  turnUndo,
  permissions,
  records,
  models,
  artifacts,
  artifactOrigin,
  editor,
}: Needs) =>
  router({
    models: modelsRouter({ models }),
    activity: procedure.query(() => turns.activity()),

    follow: sessionProcedure.subscription(({ input, signal }) => chat.follow(input.id, signal)),
    history: sessionProcedure
      .input(z.object({ before: z.int().optional() }))
      .query(({ input }) => chat.page(input.id, input.before)),

    send: sessionProcedure
      .input(sendSchema)
      .mutation(({ input }) =>
        withActiveSession({ sessions, sandboxes }, input.id, () => turns.send(input.id, input)),
      ),
    stop: sessionProcedure.mutation(({ input }) => turns.stop(input.id)),
    retry: sessionProcedure.mutation(({ input }) =>
      withActiveSession({ sessions, sandboxes }, input.id, async () => turns.retry(input.id)),
    ),
    withdraw: queuedProcedure.mutation(({ input }) => turns.withdraw(input.id, input.messageId)),
    release: queuedProcedure.mutation(({ input }) => turns.release(input.id, input.messageId)),

    answer: sessionProcedure
      .input(z.object({ seq: z.int(), answer: z.enum(ANSWERS) }))
      .mutation(({ input }) => permissions.answer(input.id, input.seq, input.answer)),
    askAgain: sessionProcedure.mutation(({ input }) => chat.setState(input.id, { allowed: null })),

    choose: sessionProcedure
      .input(z.object({ choice: choiceSchema }))
      .mutation(({ input }) => chat.setState(input.id, { choice: input.choice })),

    install: sessionProcedure
      .input(z.object({ agent: z.string(), connect: z.boolean().optional() }))
      .mutation(({ input }) => editor.installAgent(input.id, models.agent(input.agent), input.connect)),

    turn: turnProcedure.query(({ input }) => records.describe(input.id, input.seq)),
    undo: turnProcedure.mutation(({ input }) => turnUndo.undo(input.id, input.seq)),
    redo: turnProcedure.mutation(({ input }) => turnUndo.redo(input.id, input.seq)),
    recorded: procedure
      .input(z.object({ hash: z.string().regex(/^[0-9a-f]{64}$/) }))
      .query(({ input }) => records.text(input.hash)),

    artifacts: sessionProcedure.query(({ input }) => artifacts.list(input.id)),
    artifactUrl: sessionProcedure
      .input(z.object({ artifact: z.string().max(100) }))
      .query(({ input }) => artifactOrigin.urlOf(input.id, input.artifact)),
  });
