import { BerthError } from '../common/errors.ts';
import type { Foundation } from '../foundation.ts';
import type { Status } from './session.ts';

/** Moves a session on the board. Becoming active starts its sandbox; leaving that stops it and keeps the work. */
export async function setStatus(
  { sessions, sandboxes }: Foundation,
  id: string,
  status: Status,
): Promise<void> {
  const sandbox = sandboxes.of(id);
  if (status !== 'active') {
    if (sandbox.holds.ledger.turns > 0)
      throw new BerthError('conflict', 'The agent is at work in this session.', {
        fix: 'Stop its turn first.',
      });
    sessions.update(id, { status, pinned: false });
    return sandbox.stop(false);
  }
  if (sandbox.state.kind === 'awaiting-approval') return void sessions.update(id, { status });
  using _ = await sandboxes.reserve(id);
  sessions.update(id, { status });
  await sandboxes.begin(id, () => sandbox.start());
}
