import { BerthError } from '../common/errors.ts';
import type { Origin } from '../model/origin.ts';
import type { Session } from '../model/session.ts';
import type { Clone } from '../model/workspace.ts';
import type { SessionStore } from '../store/sessions.ts';

export function cloneOf({ workspace }: Session): Clone & { origin: Origin } {
  if (workspace.kind === 'clone' && workspace.origin) return { ...workspace, origin: workspace.origin };
  throw new BerthError(
    'conflict',
    workspace.kind === 'in-place'
      ? 'This session works in place, so its work is in your folder already.'
      : workspace.copy
        ? `This session is a private copy with no repository to land in. Its files are in ${workspace.path}.`
        : 'This session has no workspace yet.',
  );
}

export function changeOrigin(
  sessions: SessionStore,
  id: string,
  change: (origin: Origin) => Partial<Origin>,
): void {
  const clone = cloneOf(sessions.get(id));
  const origin = { ...clone.origin, ...change(clone.origin) };
  sessions.update(id, { workspace: { ...clone, origin: { ...origin, safe: [...new Set(origin.safe)] } } });
}
