import { BerthError } from '../common/errors.ts';
import { nulFields, toText } from '../common/fileNames.ts';
import type { Handle } from '../sandbox/handle.ts';
import { tryGitInside } from '../sandbox/workspaceGit.ts';
import { grepFor } from './objects.ts';

/** A file has a conflict if it has both. The line of `=` between them is also a heading's underline. */
export const CONFLICT_MARKERS = ['^<{7} ', '^>{7} '];

/** They are arguments of one command. */
const PATHS_PER_CALL = 500;

async function marked(handle: Handle, where: string, paths: string[]): Promise<string[]> {
  const found: string[] = [];
  for (let first = 0; first < paths.length; first += PATHS_PER_CALL) {
    const some = paths.slice(first, first + PATHS_PER_CALL);
    const { stdout } = await tryGitInside(handle, [...grepFor(CONFLICT_MARKERS), where, '--', ...some]);
    found.push(...nulFields(stdout).map(toText));
  }
  return found;
}

/** Refuses working or staged files that have gained conflict markers since the last commit. */
export async function refuseConflictMarkers(
  handle: Handle,
  area: 'working' | 'staged',
  paths: string[],
  unsaved: string[],
): Promise<void> {
  const found = await marked(handle, area === 'staged' ? '--cached' : '--untracked', paths);
  const before = new Set(await marked(handle, 'HEAD', found));
  const names = found.filter((name) => !before.has(`HEAD:${name}`));
  if (names.length === 0) return;
  throw new BerthError('conflict', 'These files still have conflict markers.', {
    detail: names
      .map((name) => (unsaved.includes(name) ? `${name} (its text in the editor is not saved)` : name))
      .join('\n'),
    fix: `Resolve and save them${area === 'staged' ? ', then stage them again' : ''}. If the markers belong there, use git in a terminal.`,
  });
}
