import { z } from 'zod';
import { holdEnds } from '../../awake/rules.ts';
import { noteViewerInput, watchAsViewer } from '../../awake/viewer.ts';
import { shownTime, steadyNow } from '../../common/clock.ts';
import { router, sessionProcedure } from '../trpc.ts';

const viewerProcedure = sessionProcedure.input(z.object({ viewer: z.uuid() }));

export const awakeRouter = router({
  view: viewerProcedure.subscription(async function* ({ ctx, input, signal }) {
    for await (const endsAt of watchAsViewer(ctx.sandbox.holds, ctx.bench.appSettings, input.viewer, signal))
      yield endsAt && shownTime(endsAt);
  }),
  input: viewerProcedure.mutation(({ ctx, input }) => noteViewerInput(ctx.sandbox.holds, input.viewer)),
  /** Sent before a subscription ends. One that ends without it was closed. */
  turnAway: viewerProcedure.mutation(({ ctx, input }) =>
    ctx.sandbox.holds.note({ type: 'turned-away', viewer: input.viewer }),
  ),
  /** The kinds of hold that it has now. */
  heldBy: sessionProcedure.query(({ ctx: { bench, sandbox }, input }) => {
    const ends = holdEnds(
      sandbox.holds.ledger,
      bench.sessions.get(input.id).pinned,
      bench.appSettings.current,
    );
    return (Object.keys(ends) as (keyof typeof ends)[]).filter((kind) => ends[kind] > steadyNow());
  }),
  turnRuns: sessionProcedure.query(({ ctx }) => ctx.sandbox.holds.ledger.turns > 0),
  pin: sessionProcedure.input(z.object({ pinned: z.boolean() })).mutation(({ ctx, input }) => {
    ctx.bench.sessions.update(input.id, { pinned: input.pinned });
  }),
});
