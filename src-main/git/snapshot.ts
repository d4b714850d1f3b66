import path from 'node:path';
import { nulFields, nulList, toText } from '../common/fileNames.ts';
import { checkedOutSubmodules } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitInside, objectId, SCRATCH_INDEX, scriptInside, tryGitInside } from '../sandbox/workspaceGit.ts';
import { MODE } from './changes.ts';
import { type Author, authorEnvironment } from './commit.ts';
import { excluding, nestedRepositories } from './status.ts';

/**
 * Records the working files as a commit on top of HEAD, and moves no ref and no staging. Standard input
 * has the commits of submodules. The same state gives the same commit again, so landing twice is harmless.
 */
const SNAPSHOT = `${SCRATCH_INDEX}
  message=$1; shift
  git -c core.sparseCheckout=false --no-literal-pathspecs add --all -- . "$@"
  git write-tree
  git update-index -z --index-info
  tree=$(git write-tree)
  head=$(git rev-parse --verify HEAD)
  merge=$(git rev-parse --quiet --verify MERGE_HEAD || true)
  git rev-parse HEAD 'HEAD^{tree}'
  if [ -z "$message" ] || [ "$tree$merge" = "$(git rev-parse 'HEAD^{tree}')" ]; then echo "$head"; exit; fi
  memo=$(git rev-parse --git-path berth-snapshot)
  last=$(cat "$memo" 2>/dev/null || true)
  if [ "$(echo $(git rev-parse "$last^{tree}" "$last^@" 2>/dev/null))" != "$(echo $tree $head $merge)" ]; then
    git commit-tree --no-gpg-sign -p "$head" \${merge:+-p "$merge"} -m "$message" "$tree" > "$memo"
  fi
  cat "$memo"`;

/** Prints the branch, then the name of a git command that has stopped halfway. */
const POSITION = `
  echo "$(git symbolic-ref --quiet --short HEAD)"
  cd "$(git rev-parse --git-dir)"
  if [ -e rebase-merge ] || [ -e rebase-apply ]; then echo rebase
  elif [ -e BISECT_LOG ]; then echo bisect
  elif [ -e sequencer ]; then echo cherry-pick; fi`;

/** The state of the clone, or of one of its submodules. */
export interface Snapshot {
  /** Within the workspace, as `a/b/`; '' for the clone itself. */
  within: string;
  /** The same folder in the user's project. */
  home: string;
  /** `null` where HEAD is detached. */
  branch: string | null;
  /** A git command that has stopped halfway, such as a rebase. */
  operation: string | null;
  head: string;
  headTree: string;
  /** Of the working files, with each submodule at its HEAD. */
  tree: string;
  /** HEAD, or a commit on top of it with all that is uncommitted, in submodules too. */
  tip: string;
  conflicts: string[];
  /** Repositories inside that the project does not have. Their files cannot be landed. */
  strangers: string[];
}

/** The clone's snapshot, then those of its submodules. Without a `message` no commit is made, and `tip` is HEAD. */
export async function takeSnapshots(
  handle: Handle,
  home: string,
  author: Author,
  message: string | null,
  within = '',
): Promise<[Snapshot, ...Snapshot[]]> {
  const options = { folder: within, env: authorEnvironment(author) };
  const hasRepository = async (name: string) =>
    (await tryGitInside(handle, ['--git-dir=.git', 'rev-parse', '--git-dir'], { folder: within + name }))
      .code === 0;

  const children = new Map<string, [Snapshot, ...Snapshot[]]>();
  for (const name of await checkedOutSubmodules(home)) {
    if (!(await hasRepository(name))) continue;
    children.set(
      name,
      await takeSnapshots(handle, path.join(home, name), author, message, `${within}${name}/`),
    );
  }
  const body = nulList([...children].map(([name, [{ tip }]]) => `${MODE.submodule} ${tip}\t${name}`));
  const [nested, position] = await Promise.all([
    nestedRepositories(handle, within),
    scriptInside(handle, POSITION, [], options),
  ]);
  const [branch, operation] = position.toString().split('\n');
  const [tree, head, headTree, tip] = (
    await scriptInside(handle, SNAPSHOT, [message ?? '', ...nested.map(excluding)], { ...options, body })
  )
    .toString()
    .split('\n');

  const list = async (args: string[], start = '') =>
    nulFields(await gitInside(handle, args, options))
      .filter((row) => row.startsWith(start))
      .map((row) => toText(row.slice(row.indexOf('\t') + 1)));
  const strangers = nested.map((name) => within + name);
  for (const name of await list(['ls-tree', '-r', '-z', objectId(tree)], MODE.submodule))
    if (!children.has(name) && (await hasRepository(name))) strangers.push(within + name);
  const conflicts = [...new Set(await list(['ls-files', '--unmerged', '-z']))].map((name) => within + name);
  return [
    {
      within,
      home,
      branch: branch || null,
      operation: operation || null,
      head: objectId(head),
      headTree: objectId(headTree),
      tree: objectId(tree),
      tip: objectId(tip),
      conflicts,
      strangers,
    },
    ...[...children.values()].flat(),
  ];
}
