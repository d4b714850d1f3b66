import { BerthError } from '../common/errors.ts';
import { type Author, authorEnvironment } from './commit.ts';
import type { SessionCommit } from './incoming.ts';
import { same } from './merge.ts';
import { type Files, readObjects, treeWith } from './objects.ts';
import type { Quarantine } from './quarantine.ts';
import { stoodInFor } from './standIn.ts';
import type { RepositoryChanges } from './work.ts';

const CARRIED_SUBJECT = 'Uncommitted changes from before the session';

/** A commit that is still to be written. Its text is in latin1. */
interface Draft {
  tree: string;
  parents: string[];
  author: string;
  committer: string;
  encoding?: string;
  message: string;
}

export function parseCommit(raw: string): Draft {
  const [head = '', message = ''] = raw.split(/\n\n(.*)/s);
  const values = (name: string) =>
    head.split('\n').flatMap((line) => (line.startsWith(`${name} `) ? [line.slice(name.length + 1)] : []));
  const [[tree = ''], [author = ''], [committer = ''], [encoding]] = [
    values('tree'),
    values('author'),
    values('committer'),
    values('encoding'),
  ];
  return { tree, parents: values('parent'), author, committer, encoding, message };
}

const commitText = ({ tree, parents, author, committer, encoding, message }: Draft): string =>
  [
    `tree ${tree}`,
    ...parents.map((parent) => `parent ${parent}`),
    `author ${author}`,
    `committer ${committer}`,
    ...(encoding ? [`encoding ${encoding}`] : []),
    '',
    message,
  ].join('\n');

const fromLatin1 = (text: string) => Buffer.from(text, 'latin1').toString();

function parseIdentity(line: string) {
  const [, name = '', email = '', date = ''] = /^(.*?) ?<(.*)> (.*)$/.exec(fromLatin1(line)) ?? [];
  return { name, email, date: `@${date}` };
}

const identity = ({ name, email }: Author, date: string) =>
  Buffer.from(`${name.replace(/[<>\n]/g, '')} <${email.replace(/[<>\n]/g, '')}> ${date}`).toString('latin1');

/** Writes a commit, and gives its id. `original` is the session's, if the draft is the same as that. */
export type WriteCommit = (draft: Draft, original: string | null) => Promise<string>;

export const unsigned =
  (store: Quarantine): WriteCommit =>
  async (draft, original) =>
    original ??
    store.text(['hash-object', '-w', '-t', 'commit', '--stdin'], Buffer.from(commitText(draft), 'latin1'));

/**
 * Signs with the user's key, and so commits in their name. What is signed already in `earlier`, a range of commits,
 * is used again: a signature differs each time, and landing twice must give the same commits.
 */
export async function signed(store: Quarantine, user: Author, earlier: string[]): Promise<WriteCommit> {
  const keyOf = (draft: Draft) => commitText({ ...draft, committer: parseIdentity(draft.committer).date });
  const ids =
    earlier.length > 0 ? (await store.text(['rev-list', ...earlier])).split('\n').filter(Boolean) : [];
  const known = new Map<string, string>();
  for await (const [id, bytes] of readObjects(store, ids)) {
    const raw = bytes.toString('latin1');
    if (/^gpgsig/m.test(raw.split('\n\n', 1)[0] ?? '')) known.set(keyOf(parseCommit(raw)), id);
  }
  return async (draft) => {
    const found = known.get(keyOf(draft));
    if (found) return found;
    const author = parseIdentity(draft.author);
    const args = [
      ...['-c', `i18n.commitEncoding=${draft.encoding ?? 'UTF-8'}`, 'commit-tree', '--gpg-sign'],
      ...draft.parents.flatMap((parent) => ['-p', parent]),
      draft.tree,
    ];
    const { code, stdout, stderr } = await store.try(args, Buffer.from(draft.message, 'latin1'), {
      ...authorEnvironment(user),
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_AUTHOR_DATE: author.date,
      GIT_COMMITTER_DATE: parseIdentity(draft.committer).date,
    });
    if (code === 0) return stdout.toString().trim();
    throw new BerthError(
      'project',
      'Your git signs commits and could not sign these, so nothing was landed.',
      {
        detail: stderr,
        fix: 'Unlock your key in its agent, then land again. Berth cannot ask for a passphrase.',
      },
    );
  };
}

const equal = (a: Files, b: Files) =>
  a.size === b.size && [...a].every(([name, each]) => same(each, b.get(name)));

/** The commits that land, parents first. One that held nothing but what stays out is dropped. */
export async function commitsToLand(
  work: RepositoryChanges,
): Promise<{ commit: SessionCommit; dropped: boolean }[]> {
  const { commits, tip } = work.incoming;
  const reached = new Set([tip.id]);
  for (const { id, parents } of [...commits.values()].reverse())
    if (reached.has(id)) for (const parent of parents) reached.add(parent);
  const listed: { commit: SessionCommit; dropped: boolean }[] = [];
  for (const commit of [...commits.values()].filter((each) => reached.has(each.id) && !each.landsAs)) {
    const parent = commit.parents.length === 1 && commits.get(commit.parents[0] ?? '');
    const dropped =
      parent &&
      !equal(commit.files, parent.files) &&
      equal(await work.versionsAt(commit), await work.versionsAt(parent));
    listed.push({ commit, dropped: Boolean(dropped) });
  }
  return listed;
}

/**
 * Makes the session's commits anew in the user's repository, with their authors, dates and messages, on a separate
 * commit of the carried changes. Gives the new id of each, and of each base. A commit that needs no change keeps its id.
 */
export async function replay(
  work: RepositoryChanges,
  write: WriteCommit,
  carriedBy: Author & { time: number },
  title: string,
) {
  const { store, commits, start, prefix } = work.incoming;
  const landed = new Map(
    [...commits.values()].flatMap(({ id, landsAs }) => (landsAs ? [[id, landsAs]] : [])),
  );
  const withCarried = new Map<string, string>();
  async function startOn(base: string): Promise<string> {
    const files = await work.carriedOn(base);
    if (files.size === 0) return base;
    const who = identity(carriedBy, `${Math.floor(carriedBy.time / 1000)} +0000`);
    const draft = { parents: [base], author: who, committer: who, message: `${CARRIED_SUBJECT}\n` };
    const id =
      withCarried.get(base) ?? (await write({ ...draft, tree: await treeWith(store, base, files) }, null));
    withCarried.set(base, id);
    return id;
  }

  for (const { commit, dropped } of await commitsToLand(work)) {
    // A subfolder's history begins with its stand-in, so amending that leaves a commit without a parent.
    const [first = prefix ? start : undefined, ...others] = commit.parents.map(
      (id) => commits.get(id) as SessionCommit,
    );
    const idOf = ({ id }: SessionCommit) => landed.get(id) ?? id;
    const parents = first
      ? [first.landsAs ? await startOn(first.landsAs) : idOf(first), ...others.map(idOf)]
      : [];
    if (dropped) {
      landed.set(commit.id, parents[0] ?? commit.base.real);
      continue;
    }
    const [original, files, { inClone, real }] = [
      parseCommit(commit.raw),
      await work.versionsAt(commit),
      commit.base,
    ];
    const sameTree = inClone === real && equal(files, commit.files);
    const tree = sameTree ? original.tree : await treeWith(store, real, files);
    const unchanged = sameTree && parents.join() === commit.parents.join();
    const amended = stoodInFor(commit.raw) && {
      author: original.committer,
      message: `${Buffer.from(title).toString('latin1')}\n`,
    };
    landed.set(
      commit.id,
      await write({ ...original, ...amended, tree, parents }, unchanged && !amended ? commit.id : null),
    );
  }
  return landed;
}
