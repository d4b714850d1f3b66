import { readFileSync } from 'node:fs';
import path from 'node:path';
import { git, tempFolder } from './project.ts';

/** Twelve numbered lines, some of them replaced. */
export const lines = (changes = {}) =>
  Array.from({ length: 12 }, (_, index) => `${changes[index] ?? index}\n`).join('');

export const read = (...parts) => readFileSync(path.join(...parts), 'utf8');

/** Gives the project a remote on disk. */
export function addRemote(project) {
  const remote = tempFolder('remote.git');
  git(remote, 'init', '--quiet', '--bare');
  git(project, 'remote', 'add', 'origin', `file://${remote}`);
  return remote;
}

export const filesOn = (repository, branch) =>
  git(repository, 'ls-tree', '-r', '--name-only', branch).split('\n');
