import type { Handle } from '../sandbox/handle.ts';
import { scriptInside } from '../sandbox/workspaceGit.ts';

/** The line of an ignore file that matches just this path. */
export const ignorePattern = (path: string): string =>
  `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`;

/** Standard input has the patterns. */
const EXCLUDE = `
  [ -d .git ] && command -v git >/dev/null || exit 0
  mkdir -p .git/info
  while IFS= read -r pattern; do
    grep -qsxF -e "$pattern" .git/info/exclude || printf '\\n%s\\n' "$pattern" >> .git/info/exclude
  done`;

/** The arguments are the folders. Another git may hold the index for a moment. */
const LEAVE_OUT = `${EXCLUDE}
  git ls-files -t -- "$@" | grep -q '^H' || exit 0
  for try in 1 2 3 4 5; do
    if git ls-files -z -- "$@" | git update-index --skip-worktree -z --stdin; then exit 0; fi
    sleep 1
  done
  exit 1`;

/**
 * Keeps a clone's git out of the folders that are the session's own, such as node_modules. Otherwise
 * what setup put there would land as new files, and committed files that they cover as deletions.
 */
export async function leaveOutOfGit(handle: Handle, folders: string[]): Promise<void> {
  const body = Buffer.from(folders.map((folder) => `${ignorePattern(folder)}/\n`).join(''));
  if (folders.length > 0) await scriptInside(handle, LEAVE_OUT, folders, { body, background: true });
}

/** What keeps a copied file out of git for the user may be a setting that the sandbox does not have. */
export async function leaveFilesOutOfGit(handle: Handle, files: string[]): Promise<void> {
  const body = Buffer.from(files.map((file) => `${ignorePattern(file)}\n`).join(''));
  await scriptInside(handle, EXCLUDE, [], { body });
}
