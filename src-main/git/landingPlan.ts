import type { Session } from '../model/session.ts';
import { listIgnoredInside } from '../sandbox/workspaceGit.ts';
import { findAutoRuns } from './autoRun.ts';
import { type ChangeKind, MODE, type Version } from './changes.ts';
import type { Landing, TakenBack } from './landing.ts';
import { commitsToLand, parseCommit } from './replay.ts';
import type { Reason } from './work.ts';

const WHY: Record<Reason, string> = {
  untracked: 'an untracked file of yours, untouched',
  withdrawn: 'changes of yours from before the session, which you no longer have',
  dropped: 'the session dropped your changes to it, which you keep',
  unread: 'the session changed it, and had only its encrypted form',
  exposed: 'it was encrypted, and would land here as plain text',
  ignored: 'your git ignores it',
  locked: 'your git would encrypt it, and the repository is locked',
  repository: 'a git repository of its own',
  'builds-on': 'the session edited changes of yours that you no longer have',
  markers: 'it has conflict markers',
};

/** `canInclude`: the user may have it landed anyway, as the session has it. */
const explain = (
  path: string,
  reason: Reason,
  canInclude = !['locked', 'repository', 'dropped'].includes(reason),
) => ({
  path,
  why: WHY[reason],
  canInclude,
});

export const listBlocked = (landing: Landing) =>
  landing.works.flatMap((work) =>
    Array.from(work.blocked, ([name, reason]) => explain(landing.pathOf(work, name), reason)),
  );

const kindOf = (before: Version | null | undefined, after: Version | null): ChangeKind =>
  !after ? 'deleted' : before ? 'modified' : 'added';

/** What landing would bring and what it would leave, by paths of the workspace. */
export async function describeLanding(landing: Landing, session: Session, branches: string[]) {
  const { top, works } = landing;
  const files: { path: string; kind: ChangeKind }[] = [];
  const carried: string[] = [];
  const leftOut: ReturnType<typeof explain>[] = [];
  const blocked = listBlocked(landing);
  const autoRuns = [];
  for (const work of works) {
    const { tip, snapshot } = work.incoming;
    const pathOf = (name: string) => landing.pathOf(work, name);
    const changes = await work.changesAt(tip);
    for (const [name, { before, after }] of changes) {
      const listedInside = works.some(({ incoming }) => incoming.snapshot.within === `${pathOf(name)}/`);
      if (after?.mode !== MODE.submodule || !listedInside)
        files.push({ path: pathOf(name), kind: kindOf(before, after) });
    }
    if (work === top || changes.size > 0)
      carried.push(...[...(await work.carriedOn(tip.base.real)).keys()].map(pathOf));

    for (const [name, reason] of work.leftOut)
      if (!work.blocked.has(name)) leftOut.push(explain(pathOf(name), reason));
    for (const name of snapshot.strangers)
      if (!leftOut.some(({ path }) => path === name)) leftOut.push(explain(name, 'repository'));
    autoRuns.push(
      ...(await findAutoRuns(work, changes)).map(({ path, why }) => ({ path: pathOf(path), why })),
    );
  }
  const installed = new Set(session.environment?.privateFolders.map((path) => `${path}/`));
  for (const name of await listIgnoredInside(landing.handle))
    if (!installed.has(name)) leftOut.push(explain(name, 'ignored', false));

  const { snapshot } = top.incoming;
  const commits = (await commitsToLand(top)).filter(({ dropped }) => !dropped).map(({ commit }) => commit);
  const own = commits.filter(({ id }) => id !== snapshot.tip || id === snapshot.head);
  const takenBack: Record<string, TakenBack> = {};
  for (const branch of branches) takenBack[branch] = await landing.takenBackFrom(branch);
  const { prepare: _, ...apply } = await landing.planApply();
  const undoes = [apply.takenBack, ...Object.values(takenBack)].some((each) => each.files.length > 0);
  const moves = (await top.changesAt(top.incoming.tip)).size > 0;
  return {
    /** Landing takes this as `expect`, so that it brings only what was looked at. */
    stamp: await landing.stamp(),
    empty: files.length + own.length + blocked.length === 0 && !undoes && !moves,
    /** The branch that the session has checked out. */
    checkedOut: snapshot.branch,
    commits: own.map(({ raw }) =>
      Buffer.from(parseCommit(raw).message.split('\n', 1)[0] ?? '', 'latin1').toString(),
    ),
    uncommitted: commits.length > own.length,
    files,
    /** The user's own changes from before the session. On a branch they are a commit of their own. */
    carried,
    leftOut,
    blocked,
    autoRuns,
    /** By the branches that the session has landed on. */
    takenBack,
    apply,
  };
}
