import { BerthError } from '../common/errors.ts';
import type { Status } from '../model/session.ts';
import { requireActive } from '../model/session.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { SessionStore } from '../store/sessions.ts';

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
}

/** Moves a session on the board. Becoming active starts its sandbox; leaving that stops it and keeps the work. */
export async function setStatus({ sessions, sandboxes }: Needs, id: string, status: Status): Promise<void> {
  const sandbox = sandboxes.of(id);
  if (status !== 'active') {
    if (sandbox.holds.state.turns > 0)
      throw new BerthError('conflict', 'The agent is at work in this session.', {
        fix: 'Stop its turn first.',
      });
    sessions.update(id, { status, pinned: false });
    return sandbox.stop(false);
  }
  if (sandbox.state.kind === 'awaiting-approval') return void sessions.update(id, { status });
  using _ = await sandboxes.reserve(id);
  sessions.update(id, { status });
  await sandboxes.startInBackground(id, () => sandbox.start());
}

/** For what starts a turn. A refusal at the limit comes here, where the caller can make room, and not as a failed turn. */
export async function withActiveSession<T>(needs: Needs, id: string, job: () => Promise<T>): Promise<T> {
  const { status } = needs.sessions.get(id);
  const planned = status === 'backlog' || status === 'todo';
  if (!planned) requireActive({ status });
  using _ = await needs.sandboxes.reserve(id);
  if (planned) await setStatus(needs, id, 'active');
  return await job();
}
