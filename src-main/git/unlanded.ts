import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { readWorkspaceFile } from '../files/files.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Origin } from '../sessions/session.ts';
import { tryGit } from './host.ts';

/** Prints the tree of the working files, the tree of HEAD, the number of changed submodules, then each ref's commit. */
const SURVEY = `
  set -e
  index=$(mktemp); trap 'rm -f "$index"' EXIT
  cp .git/index "$index" 2>/dev/null || rm "$index"
  GIT_INDEX_FILE=$index git add --all
  GIT_INDEX_FILE=$index git write-tree
  git rev-parse 'HEAD^{tree}'
  git status --porcelain=v2 | grep -c '^1 .. S.\\(M\\|.U\\)' || true
  git rev-list --no-walk --all HEAD`;

/** Sentences about what a private clone holds that the user's repository does not. */
export async function findUnlandedWork(handle: Handle, project: string, origin: Origin): Promise<string[]> {
  const survey = await handle.capture({ argv: ['sh', '-c', SURVEY] });
  if (survey.code !== 0) throw new BerthError('failed', survey.stderr || 'git failed.');
  const [tree = '', committedTree, changedSubmodules, ...tips] = survey.stdout.toString().trim().split('\n');

  const theirs = await tryGit(project, ['cat-file', '--batch-check=%(objectname)'], {
    input: `${[origin.commit, ...tips.filter((tip) => /^[0-9a-f]+$/.test(tip))].join('\n')}\n`,
  });
  const known = new Set(theirs.stdout.toString().split('\n'));
  if (!known.has(origin.commit)) return [`${project} is gone, or no longer has this session's base.`];

  const risks: string[] = [];
  if ((tree !== committedTree && !origin.safe.includes(tree)) || changedSubmodules !== '0') {
    risks.push('It has uncommitted changes.');
  }
  if (tips.some((tip) => !known.has(tip) && !origin.safe.includes(tip))) {
    risks.push('It has commits that your repository does not.');
  }
  for (const [name, hash] of Object.entries(origin.copied)) {
    const now = await readWorkspaceFile(handle, name).then(sha256, (error) => problemOf(error).code);
    if (now !== hash && now !== 'not-found') risks.push(`Its copy of ${name} was changed.`);
  }
  return risks;
}
