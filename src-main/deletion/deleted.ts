import path from 'node:path';
import type { Session } from '../model/session.ts';
import type { SessionStore } from '../store/sessions.ts';

/** How long a session that was deleted without `--force` can be restored. */
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;
const expiresAt = ({ deletedAt = 0 }: Pick<Session, 'deletedAt'>) => deletedAt + KEPT_MS;

export const isExpired = (session: Pick<Session, 'deletedAt' | 'deleting'>, now: number): boolean =>
  session.deleting === true || now >= expiresAt(session);

/** Recently deleted, newest first. */
export function listDeleted(sessions: SessionStore) {
  return sessions
    .deleted()
    .filter(({ deleting }) => !deleting)
    .map((session) => ({
      id: session.id,
      name: session.name,
      project: session.project,
      projectName: path.basename(session.project),
      deletedAt: session.deletedAt ?? 0,
      expiresAt: expiresAt(session),
    }))
    .sort((a, b) => b.deletedAt - a.deletedAt);
}
