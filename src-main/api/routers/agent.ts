import { z } from 'zod';
import { setupWith } from '../../agent/external/presets.ts';
import { choiceSchema, sendSchema } from '../../agent/items.ts';
import { ANSWERS } from '../../agent/permissions.ts';
import { requireActive } from '../../sandbox/state.ts';
import { editSession } from '../../sessions/edit.ts';
import { setStatus } from '../../sessions/status.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';
import { modelsRouter } from './agentModels.ts';

const queuedProcedure = sessionProcedure.input(z.object({ messageId: z.string() }));
/** `seq` names a turn by its end row. Without it, it is the last turn. */
const turnProcedure = sessionProcedure.input(z.object({ seq: z.int().optional() }));

/** For what starts a turn. A refusal comes here, where the caller can make room, and not as a failed turn. */
const wakingProcedure = sessionProcedure.use(async ({ ctx: { bench }, input, next }) => {
  const { status } = bench.sessions.get(input.id);
  const planned = status === 'backlog' || status === 'todo';
  if (!planned) requireActive({ status });
  using _ = await bench.sandboxes.reserve(input.id);
  if (planned) await setStatus(bench, input.id, 'active');
  return await next();
});

export const agentRouter = router({
  models: modelsRouter,
  activity: procedure.query(({ ctx }) => ctx.bench.turns.activity()),

  follow: sessionProcedure.subscription(({ ctx, input, signal }) => ctx.bench.chat.follow(input.id, signal)),
  history: sessionProcedure
    .input(z.object({ before: z.int().optional() }))
    .query(({ ctx, input }) => ctx.bench.chat.page(input.id, input.before)),

  send: wakingProcedure.input(sendSchema).mutation(({ ctx, input }) => ctx.bench.turns.send(input.id, input)),
  stop: sessionProcedure.mutation(({ ctx, input }) => ctx.bench.turns.stop(input.id)),
  retry: wakingProcedure.mutation(({ ctx, input }) => ctx.bench.turns.retry(input.id)),
  withdraw: queuedProcedure.mutation(({ ctx, input }) => ctx.bench.turns.withdraw(input.id, input.messageId)),
  release: queuedProcedure.mutation(({ ctx, input }) => ctx.bench.turns.release(input.id, input.messageId)),

  answer: sessionProcedure
    .input(z.object({ seq: z.int(), answer: z.enum(ANSWERS) }))
    .mutation(({ ctx, input }) => ctx.bench.permissions.answer(input.id, input.seq, input.answer)),
  askAgain: sessionProcedure.mutation(({ ctx, input }) =>
    ctx.bench.chat.setState(input.id, { allowed: null }),
  ),

  choose: sessionProcedure
    .input(z.object({ choice: choiceSchema }))
    .mutation(({ ctx, input }) => ctx.bench.chat.setState(input.id, { choice: input.choice })),

  /** Adds an agent to the session's setup and rebuilds. `connect` is the consent that an offline session needs. */
  install: sessionProcedure
    .input(z.object({ agent: z.string(), connect: z.boolean().optional() }))
    .mutation(({ ctx: { bench }, input: { id, agent, connect } }) => {
      const { settings } = bench.sessions.get(id);
      const setup = setupWith(settings.setup, bench.models.agent(agent));
      return editSession(bench, id, { settings: { ...settings, setup }, rebuild: true, connect });
    }),

  turn: turnProcedure.query(({ ctx, input }) => ctx.bench.records.describe(input.id, input.seq)),
  undo: turnProcedure.mutation(({ ctx, input }) => ctx.bench.turns.undo(input.id, input.seq)),
  redo: turnProcedure.mutation(({ ctx, input }) => ctx.bench.turns.redo(input.id, input.seq)),
  recorded: procedure
    .input(z.object({ hash: z.string().regex(/^[0-9a-f]{64}$/) }))
    .query(({ ctx, input }) => ctx.bench.records.text(input.hash)),

  artifacts: sessionProcedure.query(({ ctx, input }) => ctx.bench.artifacts.list(input.id)),
  artifactUrl: sessionProcedure
    .input(z.object({ artifact: z.string().max(100) }))
    .query(({ ctx, input }) => ctx.bench.artifactOrigin.urlOf(input.id, input.artifact)),
});
