import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import type { Session } from '../model/session.ts';
import type { Backend } from './backend.ts';

/** About what a dev server, a test run and an agent's commands take together. */
const TYPICAL_SANDBOX_BYTES = 2 * 1024 ** 3;

export const defaultLimit = (engineMemoryBytes: number): number =>
  Math.min(16, Math.max(2, Math.round(engineMemoryBytes / TYPICAL_SANDBOX_BYTES)));

export interface Occupant {
  id: string;
  /** When it was paused, if it is, and may be stopped without asking. */
  pausedSince: number | null;
}

/** The paused sandboxes to stop so that one more fits, longest paused first; `null` if that is not enough. */
export function makeRoom(occupants: Occupant[], limit: number): string[] | null {
  const excess = Math.max(0, occupants.length + 1 - limit);
  const paused = occupants
    .filter(({ pausedSince }) => pausedSince !== null)
    .sort((a, b) => Number(a.pausedSince) - Number(b.pausedSince));
  return paused.length < excess ? null : paused.slice(0, excess).map(({ id }) => id);
}

export function limitReached(running: Session[], limit: number): BerthError {
  const describe = ({ id, name, project, workspace }: Session) =>
    `${id}  ${name}  (${path.basename(project)}, ${workspace.kind === 'clone' ? workspace.branch : 'in place'})`;
  return new BerthError('sandbox-limit', `Sandbox Limit Reached: ${limit} may run at once.`, {
    detail: running.map(describe).join('\n'),
    fix: 'Pause one with `berth pause ID`, or raise the limit in Settings.',
  });
}

/** The limit where the user has set none, or `null` while the backend does not answer. */
export const automaticLimit = (backend: Backend): Promise<number | null> =>
  backend.connect().then(
    ({ memoryBytes }) => defaultLimit(memoryBytes),
    () => null,
  );
