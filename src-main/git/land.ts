import { BerthError } from '../common/errors.ts';
import type { Foundation } from '../foundation.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Clone, Session } from '../sessions/session.ts';
import { sessionFolder } from '../store/home.ts';
import type { Workbench } from '../workbench.ts';
import { BEFORE_APPLY, planApply } from './apply.ts';
import { findAutoRuns } from './autoRun.ts';
import { REFS } from './base.ts';
import { MODE } from './changes.ts';
import { BERTH_AUTHOR, findAuthor } from './commit.ts';
import { git, tryGit } from './host.ts';
import { bringIn, changesBetween, type Incoming } from './incoming.ts';
import { gitInside } from './inside.ts';
import type { Origin } from './origin.ts';
import { Quarantine } from './quarantine.ts';
import { repositoryRoot, resolveName } from './repository.ts';
import { takeSnapshots } from './snapshot.ts';
import { writeAll } from './workingTree.ts';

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
  { sessions }: Foundation,
  id: string,
  change: Partial<Origin>,
  landed: string[] = [],
): void {
  const clone = cloneOf(sessions.get(id));
  const origin = { ...clone.origin, ...change, safe: [...new Set([...clone.origin.safe, ...landed])] };
  sessions.update(id, { workspace: { ...clone, origin } });
}

type Parts = [Incoming, ...Incoming[]];

/** Runs a job on the session's work as it is now, brought to the host. The sandbox may be down. */
function withWork<T>(
  bench: Foundation,
  id: string,
  job: (parts: Parts, handle: Handle) => Promise<T>,
): Promise<T> {
  const session = bench.sessions.get(id);
  const { origin } = cloneOf(session);
  return bench.sandboxes.of(id).upkeep(async (handle) => {
    const root = await repositoryRoot(session.project);
    const author = (await findAuthor(handle, session)) ?? BERTH_AUTHOR;
    const snapshots = await takeSnapshots(handle, session.project, author, session.name);
    const conflicts = snapshots.flatMap((each) => each.conflicts);
    if (conflicts.length > 0) {
      throw new BerthError('conflict', 'The session still has files with conflicts.', {
        detail: conflicts.join('\n'),
        fix: 'Resolve and stage them, or abort the merge.',
      });
    }
    await using stack = new AsyncDisposableStack();
    const parts: Incoming[] = [];
    for (const snapshot of snapshots) {
      const store = stack.use(
        await Quarantine.open(snapshot.within ? snapshot.home : root, sessionFolder(bench.home, id)),
      );
      parts.push(await bringIn(handle, store, snapshot, origin));
    }
    return await job(parts as Parts, handle);
  });
}

/** What landing would bring. */
export function planLanding(bench: Workbench, id: string) {
  return withWork(bench, id, async (parts) => {
    const [{ store, base, tip, snapshot }] = parts;
    const changes = await Promise.all(
      parts.map((part) => changesBetween(part.store, part.base, part.tip, true)),
    );
    const uncommitted = snapshot.tip !== snapshot.head;
    return {
      /** Landing takes this as `expect`, so that it brings only what was looked at. */
      tip,
      empty: tip === base && !parts[0].applied,
      branch: cloneOf(bench.sessions.get(id)).branch,
      commits: Number(await store.text(['rev-list', '--count', `${base}..${tip}`])) - Number(uncommitted),
      uncommitted,
      files: changes
        .flatMap((each) => [...each.values()])
        .filter(({ after }) => after?.mode !== MODE.submodule).length,
      autoRuns: (await Promise.all(parts.map(findAutoRuns))).flat(),
      unsaved: bench.unsaved.paths(id),
      leftOut: parts.flatMap((part) => part.snapshot.strangers),
    };
  });
}

async function checkBranch(
  { store, tip }: Incoming,
  branch: string,
  replaceable: (commit: string) => boolean,
): Promise<void> {
  const { root } = store;
  const ref = `refs/heads/${branch}`;
  if (/^-|^HEAD$/.test(branch) || (await tryGit(root, ['check-ref-format', ref])).code !== 0) {
    throw new BerthError('invalid', `"${branch}" cannot be the name of a branch.`);
  }
  const now = await resolveName(root, ref);
  if (!now || now === tip) return;
  const fix = 'Land under another branch name.';
  if ((await git(root, ['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${ref}`)) {
    throw new BerthError('conflict', `${branch} is checked out, so Berth does not move it.`, {
      fix: `${fix} Or switch to another branch, or apply the work.`,
    });
  }
  // An earlier landing of uncommitted work is replaced. A commit that came from anywhere else never is.
  if (replaceable(now) || (await store.try(['merge-base', '--is-ancestor', now, tip])).code === 0) return;
  throw new BerthError('conflict', `${branch} has commits that this session does not.`, { fix });
}

async function landAsBranch(
  { landings }: Workbench,
  id: string,
  parts: Parts,
  branch: string,
): Promise<void> {
  const moving = parts.filter((part) => part === parts[0] || part.tip !== part.base);
  for (const part of moving) await checkBranch(part, branch, (commit) => landings.has(id, branch, commit));
  for (const { store, tip } of moving.reverse()) {
    if ((await resolveName(store.root, `refs/heads/${branch}`)) === tip) continue;
    landings.add(id, branch, tip);
    await store.keep(tip);
    await git(store.root, ['branch', '--force', '--no-track', '--create-reflog', '--', branch, tip]);
  }
}

async function applyToFiles(bench: Foundation, parts: Parts, handle: Handle) {
  const plans = await Promise.all(parts.map((part) => planApply(bench.home, part)));
  const conflicts = plans.flatMap((plan) => plan.conflicts);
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
  const writes = (await Promise.all(plans.map((plan) => plan.prepare()))).flat();
  await writeAll(writes, parts[0].store.scratch);
  for (const { snapshot } of parts)
    await gitInside(handle, ['update-ref', REFS.applied, snapshot.tip], { folder: snapshot.within });
  return { written: writes.length, keptAt: plans.some((plan) => plan.replaces) ? BEFORE_APPLY : null };
}

export interface Landing {
  how: 'branch' | 'apply';
  branch?: string;
  expect?: string;
}

export function land(bench: Workbench, id: string, { how, expect, ...named }: Landing) {
  return withWork(bench, id, async (parts, handle) => {
    if (expect && expect !== parts[0].tip) {
      throw new BerthError(
        'stale',
        "The session's work changed after it was looked over, so nothing was landed.",
        { fix: 'Look at it again.' },
      );
    }
    const branch = named.branch ?? cloneOf(bench.sessions.get(id)).branch;
    if (how === 'branch') await landAsBranch(bench, id, parts, branch);
    const applied = how === 'apply' ? await applyToFiles(bench, parts, handle) : { written: 0, keptAt: null };
    changeOrigin(
      bench,
      id,
      {},
      parts.flatMap(({ snapshot }) => [snapshot.tip, snapshot.head, snapshot.tree]),
    );
    return { branch, commit: parts[0].tip, ...applied };
  });
}
