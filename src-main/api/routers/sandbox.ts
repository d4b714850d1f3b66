import { z } from 'zod';
import { withheldFromFailedSetup } from '../../model/copies.ts';
import { NETWORK_MODES, portSchema } from '../../model/settings.ts';
import type { TimedOnline } from '../../network/timedOnline.ts';
import { MAX_ONLINE_MINUTES, setNetworkMode } from '../../network/timedOnline.ts';
import type { LocalPorts } from '../../preview/localPorts.ts';
import type { Maintenance } from '../../sandbox/maintenance.ts';
import { TROUBLE_KINDS } from '../../sandbox/troubles.ts';
import { usageOf } from '../../sandbox/usage.ts';
import type { Services } from '../../services/services.ts';
import type { SessionEditor } from '../../sessions/edit.ts';
import { goOnline } from '../../sessions/goOnline.ts';
import { lastGoodOffer } from '../../sessions/lastGood.ts';
import { procedure, router, sessionProcedure } from '../trpc.ts';

const MINUTES_RULE = `The time is a number of minutes, at most ${MAX_ONLINE_MINUTES}.`;

interface Needs {
  maintenance: Maintenance;
  timedOnline: TimedOnline;
  services: Services;
  localPorts: LocalPorts;
  editor: SessionEditor;
}

export const sandboxRouter = ({ maintenance, timedOnline, services, localPorts, editor }: Needs) =>
  router({
    start: sessionProcedure
      .input(z.object({ skipSetup: z.boolean().optional(), lastGood: z.boolean().optional() }))
      .mutation(({ ctx, input }) => ctx.sandbox.start(input)),
    stop: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.stop(true)),
    pause: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.pause()),
    restart: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.removeMachine()),
    usage: sessionProcedure.query(({ ctx }) => usageOf(ctx.sandbox)),
    cancel: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.cancel()),
    /** Returns when every change asked for so far has ended. */
    settled: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.settled()),
    /** Steps and setup output, as they happen. */
    progress: sessionProcedure.subscription(({ ctx, signal }) => ctx.sandbox.progress(signal)),
    setNetwork: sessionProcedure
      .input(z.object({ mode: z.enum(NETWORK_MODES, 'The network mode is offline, online or none.') }))
      .mutation(({ ctx, input }) => setNetworkMode(ctx.sandbox, input.mode)),

    goOnline: sessionProcedure
      .input(
        z.object({
          minutes: z.number(MINUTES_RULE).positive(MINUTES_RULE).max(MAX_ONLINE_MINUTES, MINUTES_RULE),
        }),
      )
      .mutation(({ ctx, input }) => goOnline({ timedOnline, services }, ctx.sandbox, input.minutes)),
    troubles: sessionProcedure.query(({ ctx }) => ctx.sandbox.troubles.all),
    dismiss: sessionProcedure
      .input(z.object({ kind: z.enum(TROUBLE_KINDS) }))
      .mutation(({ ctx, input }) => ctx.sandbox.troubles.clear(input.kind)),
    migrate: sessionProcedure.mutation(({ ctx }) => ctx.sandbox.migrate()),
    lastGood: sessionProcedure.query(({ ctx }) => lastGoodOffer(ctx.sandbox)),
    /** The ignored files that a failed setup did not have, and that it can be tried again with. */
    withheld: sessionProcedure.query(({ ctx }) => withheldFromFailedSetup(ctx.sandbox.session)),
    giveCopiesToSetup: sessionProcedure.mutation(({ input }) => editor.giveCopiesToSetup(input.id)),
    claimPort: sessionProcedure
      .input(z.object({ port: portSchema, take: z.boolean().optional() }))
      .mutation(({ input }) => localPorts.claim(input.id, input.port, input.take)),
    releasePort: sessionProcedure
      .input(z.object({ port: portSchema }))
      .mutation(({ input }) => localPorts.release(input.id, input.port)),
    /** The machine that Berth would create, or `null` where none is missing. */
    machinePlan: procedure.query(() => maintenance.missingMachine()),
    createMachine: procedure.mutation(() => maintenance.createMissingMachine()),
  });
