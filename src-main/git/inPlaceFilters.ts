import { tmpdir } from 'node:os';
import { BerthError } from '../common/errors.ts';
import type { Session } from '../model/session.ts';
import { readFilters } from '../repository/filters.ts';
import { findRepositoryRoot } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import { type Change, isRegular, type Version } from './changes.ts';
import { Quarantine } from './quarantine.ts';
import { readAttributes } from './rules.ts';
import { smudge } from './smudge.ts';
import { UserFiles } from './userFiles.ts';

/*
 * In place, the sandbox's git has none of the user's filters. To it, a file of Git LFS or git-crypt differs from what
 * is stored as soon as it is touched. The user's own git is asked about such files, on the host.
 */

export interface InSession {
  handle: Handle;
  session: Session;
}

/** It bounds a filter that hangs. */
const FILTER_TIMEOUT_MS = 60_000;

/** Runs a job on those of the paths that have a filter. Gives `null` if none has. */
async function withFiltered<T>(
  { workspace }: Session,
  paths: string[],
  job: (store: Quarantine, filters: Map<string, string>) => Promise<T>,
): Promise<T | null> {
  const root = workspace.path;
  if (workspace.kind !== 'in-place' || paths.length === 0 || (await findRepositoryRoot(root)) !== root)
    return null;
  if ((await readFilters(root)).size === 0) return null;
  const signal = AbortSignal.timeout(FILTER_TIMEOUT_MS);
  await using store = await Quarantine.open(root, tmpdir(), { signal, untrustedFiles: true });
  const filters = new Map<string, string>();
  for (const [name, { filter }] of await readAttributes(store, paths))
    if (filter && store.filters.has(filter)) filters.set(name, filter);
  return filters.size > 0 ? await job(store, filters) : null;
}

/** Leaves out the changes to working files that are none to the user's git. */
export async function withoutUnchanged<Each extends Change>(
  session: Session,
  changes: Each[],
): Promise<Each[]> {
  const suspects = changes.filter(
    ({ kind, before, after }) =>
      kind === 'modified' && isRegular(before?.mode) && before?.mode === after?.mode,
  );
  const stored = await withFiltered(
    session,
    suspects.map(({ path }) => path),
    async (store, filters) => (await UserFiles.open(store)).read([...filters.keys()]),
    // Where a filter cannot run, showing a file as changed is the safe mistake.
  ).catch(() => null);
  const unchanged = new Set(suspects.filter(({ path, before }) => stored?.get(path)?.id === before?.id));
  return changes.filter((change) => !unchanged.has(change));
}

/** Runs a job with, for each of the files that has a filter, a file on the host that has its checked-out content. */
export async function withCheckedOut<T extends NonNullable<unknown>>(
  session: Session,
  files: Map<string, Version>,
  job: (contents: Map<string, string | Buffer>) => Promise<T>,
): Promise<T> {
  const regular = [...files].filter(([, { mode }]) => isRegular(mode)).map(([name]) => name);
  const result = await withFiltered(session, regular, async (store, filters) => {
    const wanted = Array.from(filters, ([path, filter]) => ({
      path,
      filter,
      version: files.get(path) as Version,
    }));
    const contents = await smudge(store, wanted);
    const absent = wanted.find(({ path }) => !contents.has(path));
    if (absent) {
      throw new BerthError('project', `Git LFS has not downloaded the stored version of ${absent.path}.`, {
        fix: 'Run `git lfs fetch` in the project.',
      });
    }
    return job(contents);
  });
  return result ?? job(new Map());
}
