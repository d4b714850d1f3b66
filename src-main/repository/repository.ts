import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import type { ProgramOptions } from '../common/process.ts';
import { guardsSecrets, readFilters } from './filters.ts';
import { git, tryGit } from './host.ts';
import { look } from './workingTree.ts';

export interface Repository {
  /** `null` where HEAD is detached. */
  branch: string | null;
  /** Most recently changed first. */
  branches: string[];
  /** One of its filters, such as git-crypt, keeps secrets out of the stored files. */
  encrypts: boolean;
}

/** A folder's place within its repository, as `a/b/`, or `null` if no commit has the folder. */
export async function prefixOf(folder: string): Promise<string | null> {
  const looksLikeOne = existsSync(path.join(folder, '.git', 'HEAD'));
  const found = await tryGit(folder, ['rev-parse', '--show-prefix', '--verify', '--quiet', 'HEAD:./']).catch(
    (error) => {
      if (looksLikeOne) throw error;
      return null;
    },
  );
  // Working in place instead of the private clone that the user expects would be the unsafe guess.
  if (found?.stderr.includes('dubious ownership') || (looksLikeOne && found?.code === 128)) {
    throw new BerthError('project', `git cannot read the repository at ${folder}.`, {
      detail: found?.stderr,
    });
  }
  return found?.code === 0 ? found.stdout.toString().replace(/\n\w+\n$/, '') : null;
}

export async function describeRepository(folder: string): Promise<Repository | null> {
  if ((await prefixOf(folder)) === null) return null;
  const format = '--format=%(HEAD)%(refname:lstrip=2)';
  const [listed, filters] = await Promise.all([
    git(folder, ['for-each-ref', '--sort=-committerdate', format, 'refs/heads']),
    readFilters(folder),
  ]);
  const rows = listed.split('\n');
  return {
    branch: rows.find((row) => row.startsWith('*'))?.slice(1) ?? null,
    branches: rows.filter(Boolean).map((row) => row.slice(1)),
    encrypts: [...filters].some(([name, filter]) => guardsSecrets(name, filter)),
  };
}

/** The submodules that the index names, each with its commit. */
export async function listSubmodules(folder: string): Promise<{ path: string; commit: string }[]> {
  const { stdout } = await tryGit(folder, ['ls-files', '--stage', '-z']);
  return stdout
    .toString()
    .split('\0')
    .flatMap((row) => {
      const [, commit, name] = /^160000 (\w+) \d\t(.+)$/s.exec(row) ?? [];
      return commit && name ? [{ path: name, commit }] : [];
    });
}

/** Those that the user has checked out. Their own index says what is one, so a sandbox cannot choose a folder. */
export async function checkedOutSubmodules(folder: string): Promise<string[]> {
  const names: string[] = [];
  for (const { path: name } of await listSubmodules(folder))
    if (await look(folder, `${name}/.git`)) names.push(name);
  return names;
}

/**
 * The top of the working tree that a folder lies in, found without git. git would also take a folder
 * that merely looks like a bare repository, and a sandbox that works in place can make one.
 */
export async function findRepositoryRoot(folder: string): Promise<string | null> {
  const marker = await stat(path.join(folder, '.git')).catch(nullIfMissing);
  if (marker?.isFile() || existsSync(path.join(folder, '.git', 'HEAD'))) return folder;
  return path.dirname(folder) === folder ? null : findRepositoryRoot(path.dirname(folder));
}

export async function repositoryRoot(project: string): Promise<string> {
  const root = existsSync(project) && (await findRepositoryRoot(project));
  if (root) return root;
  throw new BerthError('project', `${project} is gone, or is not in a git repository.`, {
    fix: 'Put the project back where it was.',
  });
}

/** The id that a name has, or `null`. */
export async function resolveName(
  folder: string,
  name: string,
  options?: ProgramOptions,
): Promise<string | null> {
  const { code, stdout } = await tryGit(
    folder,
    ['rev-parse', '--quiet', '--verify', '--end-of-options', name],
    options,
  );
  return code === 0 ? stdout.toString().trim() : null;
}

export const readSetting = async (folder: string, name: string, type?: 'bool'): Promise<string> =>
  (await tryGit(folder, ['config', ...(type ? [`--type=${type}`] : []), '--get', name])).stdout
    .toString()
    .trim();
