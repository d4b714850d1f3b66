import { existsSync } from 'node:fs';
import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { git, tryGit } from './host.ts';

export interface Repository {
  /** `null` where HEAD is detached. */
  branch: string | null;
  /** Most recently changed first. */
  branches: string[];
  /** The folder's place within the repository, as `a/b/`. */
  prefix: string;
}

/** The repository that a folder is part of, or `null` if no commit has the folder. */
export async function describeRepository(folder: string): Promise<Repository | null> {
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
  if (found?.code !== 0) return null;

  const format = '--format=%(HEAD)%(refname:lstrip=2)';
  const rows = (await git(folder, ['for-each-ref', '--sort=-committerdate', format, 'refs/heads'])).split(
    '\n',
  );
  return {
    branch: rows.find((row) => row.startsWith('*'))?.slice(1) ?? null,
    branches: rows.filter(Boolean).map((row) => row.slice(1)),
    prefix: found.stdout.toString().replace(/\n\w+\n$/, ''),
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
