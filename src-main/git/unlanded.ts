import { nulFields, toText } from '../common/fileNames.ts';
import { named } from '../common/namedList.ts';
import type { Origin } from '../model/origin.ts';
import { gitBytes, tryGit } from '../repository/host.ts';
import { resolveName } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitInside, OBJECT_ID, tryGitInside } from '../sandbox/workspaceGit.ts';
import { BERTH_AUTHOR } from './commit.ts';
import { lines } from './objects.ts';
import { type Snapshot, takeSnapshots } from './snapshot.ts';

const linesOf = (output: Buffer) => output.toString().split('\n').filter(Boolean);
const idsOf = (output: Buffer) => linesOf(output).filter((line) => OBJECT_ID.test(line));
const asInput = (rows: string[]) => Buffer.from(lines(rows));

/** Each takes a run or two of git to look up at home. Those beyond are named without it. */
export const MAX_LOOKED_UP = 200;

/** Those of these commits that a ref of the user's leads to. One that only dangles there will be collected. */
async function commitsInProject(home: string, ids: string[]): Promise<string[]> {
  const run = async (args: string[], input: string[]) =>
    idsOf(await gitBytes(home, args, { input: asInput(input) }));
  const present = await run(['cat-file', '--batch-check=%(objectname)'], ids);
  if (present.length === 0) return [];
  const dangling = new Set(await run(['rev-list', '--stdin', '--not', '--all'], present));
  return present.filter((id) => !dangling.has(id));
}

/** Whether the user's index or history has this blob at this path. */
export async function projectHasBlob(home: string, path: string, blob: string): Promise<boolean> {
  if ((await tryGit(home, ['cat-file', '-e', blob])).code !== 0) return false;
  if ((await tryGit(home, ['ls-files', '--stage', '--', path])).stdout.includes(blob)) return true;
  const search = ['log', '--all', '-1', '--no-show-signature', '--format=%H', '-s', `--find-object=${blob}`];
  return (await tryGit(home, [...search, '--', path])).stdout.length > 0;
}

/** The clone or one of its submodules. */
interface Repository extends Snapshot {
  safe: string[];
  git(args: string[], input?: string[]): Promise<Buffer>;
}

/** The commits that lead to `tips` and not to any of `others`. */
async function commitsOnlyIn({ git }: Repository, tips: string[], others: string[]) {
  if (tips.length === 0) return [];
  const args = ['rev-list', '--ignore-missing', '--format=%H %T %h %s', '--stdin'];
  const rows = linesOf(await git(args, [...tips, ...others.map((id) => `^${id}`)]));
  return rows
    .filter((row) => !row.startsWith('commit '))
    .map((row) => {
      const [id = '', tree = '', ...title] = row.split(' ');
      return { id, tree, title: title.join(' ') };
    });
}

/** Commits on any branch or tag, and those that have left them and that only a checkpoint still has. */
async function ownCommits(repository: Repository, recorded: Map<string, string>) {
  const { git, home, safe } = repository;
  const others = ['--exclude=refs/berth/*', '--exclude=refs/stash'];
  const tips = idsOf(await git(['rev-list', '--no-walk', ...others, '--all', 'HEAD', '--']));
  const known = [...(await commitsInProject(home, [...tips, ...recorded.keys()])), ...safe];
  const present = await commitsOnlyIn(repository, tips, known);

  const earlier = [...recorded.keys()].filter((tip) => !known.includes(tip) && !tips.includes(tip));
  const stashes = earlier.length > 0 ? idsOf(await git(['stash', 'list', '--format=%H'])) : [];
  // A rewind takes a commit's objects out of the clone too.
  const inClone =
    earlier.length > 0 ? idsOf(await git(['cat-file', '--batch-check=%(objectname)'], earlier)) : [];
  const left = await commitsOnlyIn(repository, inClone, [...known, ...tips, ...stashes]);
  const inCheckpoints = earlier.flatMap((tip) => {
    const commit = left.find(({ id }) => id === tip);
    // One that was only reworded or rebased has its files in the commit that landed.
    if (inClone.includes(tip) && (!commit || safe.includes(commit.tree))) return [];
    return `${commit?.title ?? tip.slice(0, 7)}, in ${recorded.get(tip)}`;
  });
  return { present: present.map(({ title }) => title), inCheckpoints };
}

/** Files whose staged text is neither committed, nor in the working file, nor anywhere in the user's repository. */
async function onlyStaged({ git, home, tree }: Repository): Promise<string[]> {
  const staged = async (against: string) => {
    const fields = nulFields(
      await git([
        'diff-index',
        '--cached',
        '-z',
        '--no-renames',
        '--diff-filter=AMT',
        '--ignore-submodules',
        against,
        '--',
      ]),
    );
    const blobs = new Map<string, string>();
    for (let at = 0; at < fields.length; at += 2)
      blobs.set(toText(fields[at + 1] ?? ''), fields[at]?.split(' ')[3] ?? '');
    return blobs;
  };
  const uncommitted = await staged('HEAD');
  if (uncommitted.size === 0) return [];
  const differing = [...(await staged(tree))].filter(
    ([path, blob]) => uncommitted.has(path) && OBJECT_ID.test(blob),
  );
  const paths: string[] = [];
  for (const [index, [path, blob]] of differing.entries())
    if (index >= MAX_LOOKED_UP || !(await projectHasBlob(home, path, blob))) paths.push(path);
  return paths;
}

async function ownStashes({ git, safe }: Repository): Promise<string[]> {
  return linesOf(await git(['stash', 'list', '--format=%T%x00%P%x00%gd: %gs'])).flatMap((row) => {
    const [tree = '', parents = '', title = ''] = row.split('\0');
    const hasUntracked = parents.split(' ').length > 2;
    return safe.includes(tree) && !hasUntracked ? [] : title;
  });
}

async function uncommitted({ git, tree, headTree, safe }: Repository): Promise<string[]> {
  if (tree === headTree || safe.includes(tree)) return [];
  return nulFields(await git(['diff-tree', '-r', '-z', '--name-only', headTree, tree])).map(toText);
}

/**
 * Sentences about what a private clone's git holds that the user's repository does not, and the repositories that were
 * looked at. `recordedTips` gives the commits that checkpoints have of one of them.
 */
export async function findUnlandedWork(
  handle: Handle,
  project: string,
  { commit, safe }: Origin,
  recordedTips: (within: string) => Promise<Map<string, string>>,
): Promise<{ risks: string[]; repositories: string[] }> {
  if (!(await resolveName(project, `${commit}^{commit}`)))
    return { risks: [`${project} is gone, or no longer has this session's base.`], repositories: [] };

  const risks: string[] = [];
  const snapshots = await takeSnapshots(handle, project, BERTH_AUTHOR, null);
  for (const snapshot of snapshots) {
    const { within: folder, strangers } = snapshot;
    const git: Repository['git'] = (args, input) =>
      gitInside(handle, args, { folder, body: input && asInput(input) });
    const repository = { ...snapshot, safe, git };
    const it = folder ? `Its submodule ${folder.slice(0, -1)}` : 'It';
    const commits = await ownCommits(repository, await recordedTips(folder));
    risks.push(
      ...named(`${it} has uncommitted changes.`, await uncommitted(repository)),
      ...named(`${it} has staged text that the files no longer have.`, await onlyStaged(repository)),
      ...named(`${it} has commits that your repository does not.`, commits.present),
      ...named(`${it} has commits that only a checkpoint holds.`, commits.inCheckpoints),
      ...named(`${it} has stashed changes.`, await ownStashes(repository)),
      ...strangers.map((name) => `It has a git repository of its own in ${name}.`),
    );
    // git passes over a folder that it cannot open with only a warning.
    const { stderr } = await tryGitInside(handle, ['ls-files', '--others', '--exclude-standard'], { folder });
    if (stderr.includes('could not open directory'))
      risks.push(`${it} has folders that git cannot read, since their path is too long or they are locked.`);
  }
  return { risks, repositories: snapshots.map(({ within }) => within) };
}
