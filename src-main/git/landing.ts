import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import type { Origin } from '../model/origin.ts';
import type { Session } from '../model/session.ts';
import { repositoryRoot, resolveName } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import { type Home, sessionFolder } from '../store/home.ts';
import type { LandingStore } from '../store/landings.ts';
import { planApply } from './apply.ts';
import { type Author, BERTH_AUTHOR, findAuthor } from './commit.ts';
import { bringIn } from './incoming.ts';
import { changesBetween } from './objects.ts';
import { Quarantine } from './quarantine.ts';
import { replay, unsigned, type WriteCommit } from './replay.ts';
import { cloneOf } from './sessionClone.ts';
import { type Snapshot, takeSnapshots } from './snapshot.ts';
import { findTakenBack, hasLeft } from './takenBack.ts';
import { RepositoryChanges } from './work.ts';

interface Needs {
  home: Home;
  landings: LandingStore;
}

/** What an earlier landing brought and this one would take back. */
export interface TakenBack {
  files: string[];
  /** The session is no longer on the commits that were landed, so the user has to agree. */
  diverged: boolean;
}

const covers = (named: string, file: string) => `${file}/`.startsWith(path.posix.join(named, '/'));

function refuseUnfinished(snapshots: Snapshot[]): void {
  const operation = snapshots.find((each) => each.operation)?.operation;
  if (operation) {
    throw new BerthError('conflict', `The session is in the middle of a git ${operation}.`, {
      fix: 'Finish or abort it in a terminal first.',
    });
  }
  const conflicts = snapshots.flatMap((each) => each.conflicts);
  if (conflicts.length > 0) {
    throw new BerthError('conflict', 'The session still has files with conflicts.', {
      detail: conflicts.join('\n'),
      fix: 'Resolve and stage them, or abort the merge.',
    });
  }
}

/** A session's work as it is now, brought to the host. The user's repository has gained nothing from it yet. */
export class Landing {
  /** The clone's own work first, and each submodule after the repository that holds it. */
  readonly works: RepositoryChanges[] = [];
  readonly #stack = new AsyncDisposableStack();
  /** For each submodule's folder, the ids that its commits have in the user's repository. */
  readonly #landedIds = new Map<string, Map<string, string>>();

  private constructor(
    private readonly needs: Needs,
    readonly handle: Handle,
    private readonly session: Session,
    private readonly origin: Origin,
    readonly author: Author,
  ) {}

  /** `include` has paths of the workspace. */
  static async open(needs: Needs, handle: Handle, session: Session, include: string[], signal: AbortSignal) {
    const { origin, baseBranch, decrypt } = cloneOf(session);
    const root = await repositoryRoot(session.project);
    const author = (await findAuthor(handle, session)) ?? BERTH_AUTHOR;
    const snapshots = await takeSnapshots(handle, session.project, author, session.name);
    refuseUnfinished(snapshots);
    await using opening = new AsyncDisposableStack();
    const landing = opening.use(new Landing(needs, handle, session, origin, author));
    for (const snapshot of snapshots.toReversed()) {
      const { within, home } = snapshot;
      const scratch = sessionFolder(needs.home, session.id);
      const saved = path.join(scratch, 'applied');
      const store = landing.#stack.use(
        await Quarantine.open(within ? home : root, scratch, { signal, saved }),
      );
      const incoming = await bringIn(handle, store, snapshot, origin);
      const { prefix } = incoming;

      const work = await RepositoryChanges.read(incoming, {
        baseBranch: within ? null : baseBranch,
        decrypted: Boolean(decrypt),
        includes: (name) => include.some((each) => covers(each, within + name.slice(prefix.length))),
        submoduleCommit: (name, id) =>
          landing.#landedIds.get(`${within}${name.slice(prefix.length)}/`)?.get(id) ?? id,
      });
      landing.works.unshift(work);
      if (within) await landing.writeCommits(work, unsigned(store));
    }
    const paths = landing.works.flatMap((work) =>
      [...work.incoming.tip.files.keys()].map((name) => landing.pathOf(work, name)),
    );
    const unknown = include.find((each) => !paths.some((name) => covers(each, name)));
    if (unknown) {
      throw new BerthError('invalid', `The session's git has no change to "${unknown}".`, {
        fix: 'Give a path from the top of the workspace. An ignored file needs `git add --force` there first.',
      });
    }
    opening.move();
    return landing;
  }

  get top(): RepositoryChanges {
    return this.works[0] as RepositoryChanges;
  }

  /** The path in the workspace of one in a repository of the user's. */
  pathOf({ incoming: { snapshot, prefix } }: RepositoryChanges, name: string): string {
    return snapshot.within + name.slice(prefix.length);
  }

  /** Changes with whatever a plan shows of the work. Ids cannot serve: some filters encrypt differently each time. */
  async stamp(): Promise<string> {
    const facts = this.works.map(async (work) => {
      const { tip } = work.incoming;
      const carried = [...(await work.carriedOn(tip.base.real)).keys()];
      return [tip.id, carried, [...(await work.changesAt(tip)).keys()], [...work.leftOut], [...work.blocked]];
    });
    return sha256(JSON.stringify(await Promise.all(facts)));
  }

  /** Gives the commit that a branch would point to: the base, if the session has changed nothing. */
  async writeCommits(work: RepositoryChanges, write: WriteCommit): Promise<string> {
    const { tip, snapshot, commits } = work.incoming;
    const { createdAt: time, name } = this.session;
    const ids = await replay(work, write, { ...this.author, time }, name);
    // Carried changes alone are no work of the session's.
    const base = commits.get(snapshot.head)?.landsAs;
    if (base && (await work.changesAt(tip)).size === 0) ids.set(tip.id, base);
    this.#landedIds.set(snapshot.within, ids);
    return ids.get(tip.id) ?? tip.base.real;
  }

  /** The commit of an earlier landing that a branch still points to. */
  async earlierLanding({ incoming: { store } }: RepositoryChanges, branch: string): Promise<string | null> {
    const now = await resolveName(store.root, `refs/heads/${branch}`);
    return now && this.needs.landings.has(this.session.id, branch, now) ? now : null;
  }

  /** `target` is a branch, or '' for the working tree. `landed` stands in where version 0.1.0 kept no record. */
  async #compareWith(work: RepositoryChanges, target: string, landed: string) {
    const record = this.origin.landed?.[target];
    const head = record?.snapshots[work.incoming.snapshot.within]?.head ?? `${landed}^`;
    const elsewhere = Boolean(
      record && (record.rewound || record.checkedOut !== this.top.incoming.snapshot.branch),
    );
    const left = await hasLeft(this.handle, work, head);
    // A new branch that goes on from the landed commits has left nothing behind.
    return { elsewhere: elsewhere && (left || Boolean(record?.rewound)), diverged: elsewhere || left };
  }

  async takenBackFrom(branch: string): Promise<TakenBack> {
    const takenBack: TakenBack = { files: [], diverged: false };
    for (const work of this.works) {
      const { store, tip } = work.incoming;
      const landed = await this.earlierLanding(work, branch);
      if (!landed) continue;
      const fork = (await store.try(['merge-base', landed, tip.base.real])).stdout.toString().trim();
      const { elsewhere, diverged } = await this.#compareWith(work, branch, landed);
      const names = await findTakenBack(
        work,
        await changesBetween(store, fork || tip.base.real, landed),
        elsewhere,
      );
      takenBack.files.push(...names.map((name) => this.pathOf(work, name)));
      takenBack.diverged ||= names.length > 0 && diverged;
    }
    return takenBack;
  }

  async planApply() {
    const parts: {
      work: RepositoryChanges;
      plan: Awaited<ReturnType<typeof planApply>>;
      diverged: boolean;
    }[] = [];
    for (const work of this.works) {
      const { applied } = work.incoming;
      const { elsewhere = false, diverged = false } = applied
        ? await this.#compareWith(work, '', applied.id)
        : {};
      const plan = await planApply(this.needs.home, work, elsewhere);
      parts.push({ work, plan, diverged: plan.takenBack.length > 0 && diverged });
    }
    const paths = (list: 'conflicts' | 'replaced' | 'edited' | 'sparse' | 'takenBack') =>
      parts.flatMap(({ work, plan }) => plan[list].map((name) => this.pathOf(work, name)));
    return {
      conflicts: paths('conflicts'),
      replaced: paths('replaced'),
      edited: paths('edited'),
      sparse: paths('sparse'),
      takenBack: { files: paths('takenBack'), diverged: parts.some(({ diverged }) => diverged) },
      prepare: async () => (await Promise.all(parts.map(({ plan }) => plan.prepare()))).flat(),
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#stack.disposeAsync();
  }
}
