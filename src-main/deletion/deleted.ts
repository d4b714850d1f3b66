import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { eraseSession } from '../sessions/remove.ts';
import type { Session } from '../sessions/session.ts';
import type { Workbench } from '../workbench.ts';

/** How long a session that was deleted without `--force` can be restored. */
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;
const EXPIRY_CHECK_MS = 60 * 60 * 1000;

const expiresAt = ({ deletedAt = 0 }: Pick<Session, 'deletedAt'>) => deletedAt + KEPT_MS;

export const isExpired = (session: Pick<Session, 'deletedAt' | 'deleting'>, now: number): boolean =>
  session.deleting === true || now >= expiresAt(session);

/** Recently deleted, newest first. */
export function listDeleted({ sessions }: Pick<Workbench, 'sessions'>) {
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

/** Brings a session back as it was, with its sandbox stopped. Its share link stays revoked. */
export function restoreSession({ sessions }: Workbench, id: string): Session {
  if (sessions.has(id)) throw new BerthError('conflict', `The session "${id}" is not deleted.`);
  if (!listDeleted({ sessions }).some((each) => each.id === id)) {
    throw new BerthError('not-found', `Recently deleted has no session "${id}".`, {
      fix: '`berth restore` lists those that it has.',
    });
  }
  return sessions.setDeleted(id, { deletedAt: undefined });
}

/** Erases the recently deleted sessions that are `due`. One that fails does not keep the others. */
export async function emptyDeleted(bench: Workbench, due: (session: Session) => boolean): Promise<void> {
  const failures: unknown[] = [];
  for (const { id } of bench.sessions.deleted()) {
    // It may have been restored while an earlier one was erased.
    if (bench.sessions.deleted().some((each) => each.id === id && due(each)))
      await eraseSession(bench, id).catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

/** Erases what has expired, now and from then on. */
export function expireDeleted(bench: Workbench, now = Date.now): Disposable {
  const expire = () =>
    emptyDeleted(bench, (session) => isExpired(session, now())).catch(logged('Emptying Recently deleted'));
  void expire();
  return setInterval(expire, EXPIRY_CHECK_MS);
}
