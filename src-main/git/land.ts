import { BerthError } from '../common/errors.ts';
import type { Landed, Origin } from '../model/origin.ts';
import { readSetting } from '../repository/repository.ts';
import { writeAll } from '../repository/workingTree.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { gitInside } from '../sandbox/workspaceGit.ts';
import type { Home } from '../store/home.ts';
import type { LandingStore } from '../store/landings.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { UnsavedStore } from '../store/unsaved.ts';
import { BEFORE_APPLY } from './apply.ts';
import { REFS } from './base.ts';
import { checkBranchName, checkMove, moveBranch } from './branch.ts';
import { Landing, type TakenBack } from './landing.ts';
import { describeLanding, listBlocked } from './landingPlan.ts';
import { signed, unsigned } from './replay.ts';
import { changeOrigin, cloneOf } from './sessionClone.ts';

export interface LandNeeds {
  home: Home;
  sessions: SessionStore;
  sandboxes: Sandboxes;
  landings: LandingStore;
  unsaved: UnsavedStore;
}

export interface LandRequest {
  how: 'branch' | 'apply';
  branch?: string;
  /** The stamp of the plan that the user saw. */
  expect?: string;
  /** Paths to land as the session has them, though they would stay out or hold the landing up. */
  include?: string[];
  /** The user agrees that work which was landed from other commits is taken back. */
  replace?: boolean;
}

/** The sandbox may be down. */
function withLanding<T>(
  needs: LandNeeds,
  id: string,
  include: string[],
  caller: AbortSignal | undefined,
  job: (landing: Landing) => Promise<T>,
): Promise<T> {
  cloneOf(needs.sessions.get(id));
  return needs.sandboxes.of(id).runJob(async (handle, signal) => {
    await using landing = await Landing.open(needs, handle, needs.sessions.get(id), include, signal);
    return await job(landing);
  }, caller);
}

export function planLanding(needs: LandNeeds, id: string, include: string[] = [], caller?: AbortSignal) {
  return withLanding(needs, id, include, caller, async (landing) => {
    const session = needs.sessions.get(id);
    const plan = await describeLanding(landing, session, needs.landings.branches(id));
    return { ...plan, branch: cloneOf(session).branch, unsaved: needs.unsaved.paths(id) };
  });
}

function refuseTakingBack({ files, diverged }: TakenBack, { replace }: LandRequest, where: string): void {
  if (!diverged || replace) return;
  throw new BerthError(
    'conflict',
    `The session has left the commits that it landed before. Landing now would take their changes to these files out of ${where}.`,
    {
      detail: files.join('\n'),
      fix: 'Go back to that work in the session, land under another branch name, or agree with --replace.',
    },
  );
}

async function landAsBranch(
  { landings }: LandNeeds,
  id: string,
  landing: Landing,
  branch: string,
  request: LandRequest,
) {
  await checkBranchName(landing.top.incoming.store.root, branch);
  const takenBack = await landing.takenBackFrom(branch);
  refuseTakingBack(takenBack, request, branch);
  const moves = [];
  // Submodules first, since the repository that holds one records its commit.
  for (const work of landing.works.toReversed()) {
    const { store, tip } = work.incoming;
    const earlier = await landing.earlierLanding(work, branch);
    const write =
      (await readSetting(store.root, 'commit.gpgSign', 'bool')) === 'true'
        ? await signed(store, landing.author, earlier ? [earlier, `^${work.incoming.start.base.real}`] : [])
        : unsigned(store);
    const commit = await landing.writeCommits(work, write);
    if (work !== landing.top && (tip.landsAs || commit === tip.base.real)) continue;
    const now = await checkMove(store, branch, commit, (each) => landings.has(id, branch, each));
    moves.push({ store, commit, now });
  }
  for (const { store, commit, now } of moves) {
    landings.add(id, branch, commit);
    if (now !== commit) await moveBranch(store, branch, commit);
  }
  return { commit: moves.at(-1)?.commit, written: 0, keptAt: null, takenBack, whole: true };
}

async function applyToFiles(landing: Landing, request: LandRequest) {
  const { conflicts, replaced, takenBack, sparse, prepare } = await landing.planApply();
  refuseTakingBack(takenBack, request, 'your working tree');
  if (conflicts.length > 0) {
    throw new BerthError(
      'conflict',
      "Your own changes conflict with the session's in these files, so nothing was changed.",
      {
        detail: conflicts.join('\n'),
        fix: 'Land as a branch and merge it, or commit yours and update the session from its base.',
      },
    );
  }
  const writes = await prepare();
  const { scratch, signal } = landing.top.incoming.store;
  signal?.throwIfAborted();
  await writeAll(writes, scratch);
  for (const { store, snapshot } of landing.works.map(({ incoming }) => incoming)) {
    await store.savePacks();
    await gitInside(landing.handle, ['update-ref', REFS.applied, snapshot.tip], { folder: snapshot.within });
  }
  const keptAt = replaced.length > 0 ? BEFORE_APPLY : null;
  return { commit: undefined, written: writes.length, keptAt, takenBack, whole: sparse.length === 0 };
}

const idsOf = (landed?: Landed) => Object.values(landed?.snapshots ?? {}).flatMap(Object.values<string>);

/** `whole`: none of the session's own work stayed out, so deleting it would lose none. */
function recordLanding(origin: Origin, landing: Landing, target: string, whole: boolean, tookBack: boolean) {
  const parts = landing.works.map(({ incoming }) => incoming);
  const landed: Record<string, Landed> = {
    ...origin.landed,
    [target]: {
      checkedOut: landing.top.incoming.snapshot.branch,
      snapshots: Object.fromEntries(
        parts.map(({ snapshot: { within, head, tip, tree } }) => [within, { head, tip, tree }]),
      ),
    },
  };
  const stillHad = new Set([
    ...Object.values(landed).flatMap(idsOf),
    ...parts.flatMap(({ start, commits }) => [
      start.id,
      ...[...commits.values()].map(({ base }) => base.inClone),
    ]),
  ]);
  const gone = tookBack ? idsOf(origin.landed?.[target]).filter((id) => !stillHad.has(id)) : [];
  return {
    landed,
    safe: [...origin.safe.filter((id) => !gone.includes(id)), ...(whole ? idsOf(landed[target]) : [])],
  };
}

export function land(needs: LandNeeds, id: string, request: LandRequest, caller?: AbortSignal) {
  return withLanding(needs, id, request.include ?? [], caller, async (landing) => {
    if (request.expect && request.expect !== (await landing.stamp())) {
      throw new BerthError(
        'stale',
        "The session's work changed after it was looked over, so nothing was landed.",
        { fix: 'Look at it again.' },
      );
    }
    refuseBlocked(landing);
    const branch = request.branch ?? cloneOf(needs.sessions.get(id)).branch;
    const { takenBack, whole, ...result } =
      request.how === 'branch'
        ? await landAsBranch(needs, id, landing, branch, request)
        : await applyToFiles(landing, request);
    const complete = landing.works.every(({ leftOut }) =>
      [...leftOut.values()].every((reason) => reason !== 'ignored' && reason !== 'locked'),
    );
    const target = request.how === 'branch' ? branch : '';
    changeOrigin(needs.sessions, id, (origin) =>
      recordLanding(origin, landing, target, whole && complete, takenBack.files.length > 0),
    );
    return { branch, ...result };
  });
}

function refuseBlocked(landing: Landing): void {
  const blocked = listBlocked(landing);
  if (blocked.length === 0) return;
  throw new BerthError('conflict', 'These files cannot land as they are, so nothing was landed.', {
    detail: blocked.map(({ path, why }) => `${path}: ${why}`).join('\n'),
    fix: 'Mend them in the session, or land one as it is with --include PATH.',
  });
}
