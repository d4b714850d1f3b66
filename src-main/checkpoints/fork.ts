import { isDeepStrictEqual } from 'node:util';
import { steadyNow } from '../common/clock.ts';
import { randomId } from '../common/hash.ts';
import { firstFree, slugify } from '../common/sessionNames.ts';
import { freeBranch } from '../git/branchNames.ts';
import type { Recording } from '../model/checkpoint.ts';
import type { Session } from '../model/session.ts';
import type { Clone, Workspace } from '../model/workspace.ts';
import { describeRepository } from '../repository/repository.ts';
import type { Home } from '../store/home.ts';
import { cloneFolder } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';

export interface ForkOptions {
  /** The present, if none is named. */
  checkpoint?: string;
  name?: string;
  /** With `false`, its sandbox waits to be started. */
  start?: boolean;
  /** It works for its parent, and lists of sessions leave it out. */
  hidden?: boolean;
}

/** `session` picks a name and a branch that are free at that moment, so record its result at once. */
export async function planFork(
  { home, sessions }: { home: Home; sessions: SessionStore },
  parent: Session,
  to: Recording,
  options: ForkOptions,
) {
  const id = randomId();
  const repository = await describeRepository(parent.project).catch(() => null);
  // The fork of a fork may go back to a checkpoint that was taken in place.
  const source = to.workspace.kind === 'clone' ? to.workspace : null;
  const session = (): Session => {
    const name =
      options.name || firstFree(`${parent.name} fork`, new Set(sessions.all().map((each) => each.name)));
    const workspace: Clone = {
      ...(source ?? {
        kind: 'clone',
        origin: null,
        baseBranch: repository?.branch ?? null,
        copy: !repository,
        // In place, the session had the plain text already.
        decrypt: true,
      }),
      path: cloneFolder(home, id),
      branch: freeBranch(sessions, parent.project, repository?.branches ?? [], name),
    };
    return {
      id,
      slug: `${slugify(name)}-${id}`,
      name,
      nameIsGenerated: false,
      project: parent.project,
      status: 'active',
      description: parent.description,
      pinned: false,
      awakeMs: 0,
      stateSince: steadyNow(),
      createdAt: Date.now(),
      workspace: restoredWorkspace(workspace, parent.workspace, 'landed'),
      settings: parent.settings,
      proposedCopies: parent.proposedCopies,
      state: { kind: 'unprepared' },
      environment: null,
      restoring: { to, from: null, placed: false },
      ...(options.hidden && { helperOf: parent.id }),
    };
  };
  return { id, session };
}

/** A clone's record goes back with its git folder, but what has been landed since stays landed. */
export function restoredWorkspace(
  own: Workspace,
  other: Workspace,
  take: 'all' | 'landed' = 'all',
): Workspace {
  if (own.kind !== 'clone' || other.kind !== 'clone' || !own.origin || !other.origin) return own;
  const union = (first: string[], second: string[]) => [...new Set([...first, ...second])];
  if (take === 'landed')
    return { ...own, origin: { ...own.origin, safe: union(own.origin.safe, other.origin.safe) } };
  // An older record may call work safe that a later landing took back.
  const landedThen = Object.values(other.origin.landed ?? {}).flatMap(({ snapshots }) =>
    Object.values(snapshots),
  );
  const stale = new Set(landedThen.flatMap(({ tip, head, tree }) => [tip, head, tree]));
  const { safe, cloneCommit } = other.origin;
  const landed = Object.fromEntries(
    Object.entries(own.origin.landed ?? {}).map(([target, record]) => [
      target,
      { ...record, rewound: !isDeepStrictEqual(record.snapshots, other.origin?.landed?.[target]?.snapshots) },
    ]),
  );
  const current = safe.filter(
    (id, index) => index < 2 || id === cloneCommit || !stale.has(id) || own.origin?.safe.includes(id),
  );
  const origin = { ...other.origin, landed, safe: union(current, own.origin.safe) };
  return { ...own, baseBranch: other.baseBranch, decrypt: other.decrypt, origin };
}
