import { existsSync } from 'node:fs';
import { appendFile, copyFile, mkdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import type { Clone } from '../sessions/session.ts';
import type { Home } from '../store/home.ts';
import { REFS, standInMessage } from './base.ts';
import { bytePath, filesToCopy, isBerthsOwn, lstatWithin, placeInClone } from './copy.ts';
import { git, gitBytes, tryGit } from './host.ts';
import type { Origin } from './origin.ts';
import { ignorePattern } from './privateFolders.ts';
import { listSubmodules, prefixOf } from './repository.ts';

interface Job {
  home: Home;
  signal: AbortSignal;
  /** The base is what the user has checked out, so their uncommitted changes belong on it. */
  withChanges: boolean;
  /** Gains the tree that each submodule begins with. */
  trees: string[];
}

/**
 * Makes a session's private clone. Objects are fetched, not linked or copied, so it shares no file
 * with the project and holds no other branch, stash, hook, remote or credential of the user's.
 */
export async function makeClone(
  home: Home,
  project: string,
  clone: Clone,
  copy: string[],
  signal: AbortSignal,
): Promise<Origin> {
  const prefix = await prefixOf(project);
  if (prefix === null)
    throw new BerthError('project', `${project} is no longer a git repository with a commit.`);
  const base = clone.baseBranch ? `refs/heads/${clone.baseBranch}` : 'HEAD';
  const [commit = '', head] = (await git(project, ['rev-parse', `${base}^{commit}`, 'HEAD'])).split('\n');
  const job: Job = { home, signal, withChanges: commit === head, trees: [] };
  const files = await filesToCopy(home, project, copy);

  await rm(clone.path, { recursive: true, force: true });
  await initLike(project, clone.path);
  const cloneCommit = prefix
    ? await importFolder(project, clone.path, commit, signal)
    : await importHistory(project, clone.path, commit, signal);
  await checkOut(job, project, clone.path, ['-b', clone.branch, cloneCommit]);
  // What keeps these out of git for the user may be a global setting, which the sandbox does not have.
  const patterns = files.map(({ name }) => `${ignorePattern(name)}\n`);
  await appendFile(path.join(clone.path, '.git', 'info', 'exclude'), patterns.join(''));
  const tree = await recordStart(clone.path);

  const copied: Origin['copied'] = {};
  for (const { name, source } of files) {
    await placeInClone(clone.path, Buffer.from(name).toString('latin1'), source);
    copied[name] = sha256(await readFile(source));
  }
  return { commit, cloneCommit, prefix, safe: [cloneCommit, tree, ...job.trees], copied };
}

/** The settings that decide who commits and how files are written. */
const CARRIED_SETTINGS = '^(user\\.(name|email)|core\\.(autocrlf|eol))$';

/** The output of `git config --null` as a file, with each name's last value. Starting git for each would slow every new session. */
export function settingsText(listed: string): string {
  const rows = listed.split('\0').filter(Boolean);
  const settings = new Map(rows.map((row) => row.split(/\n(.*)/s, 2) as [string, string | undefined]));
  return Array.from(settings, ([name, value = 'true']) => {
    const [section, key] = name.split('.');
    return `[${section}]\n\t${key} = "${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`;
  }).join('');
}

async function initLike(source: string, target: string): Promise<void> {
  await mkdir(target, { recursive: true });
  const [facts, settings] = await Promise.all([
    git(source, [
      'rev-parse',
      '--show-object-format',
      '--path-format=absolute',
      '--git-path',
      'info/exclude',
    ]),
    tryGit(source, ['config', '--null', '--get-regexp', CARRIED_SETTINGS]),
  ]);
  const [format, excludeFile = ''] = facts.split(/\n(.*)/s);
  await git(target, ['init', '--quiet', '--template=', `--object-format=${format}`]);
  await appendFile(path.join(target, '.git', 'config'), settingsText(settings.stdout.toString()));
  await mkdir(path.join(target, '.git', 'info'));
  const exclude = path.join(target, '.git', 'info', 'exclude');
  await copyFile(excludeFile, exclude).catch(nullIfMissing);
  await appendFile(exclude, '\n/node_modules/\n');
}

async function importHistory(
  source: string,
  target: string,
  commit: string,
  signal: AbortSignal,
): Promise<string> {
  // Fetching to a ref brings the tags on the way too, which `git describe` needs.
  const fetch = ['fetch', '--quiet', '--update-shallow', '--no-write-fetch-head', '--no-recurse-submodules'];
  await git(target, [...fetch, '--', source, `${commit}:${REFS.base}`], { signal });
  return commit;
}

/** For a subfolder: one commit with that folder's tree, so the rest of the repository stays out of reach. */
async function importFolder(
  source: string,
  target: string,
  commit: string,
  signal: AbortSignal,
): Promise<string> {
  const tree = await git(source, ['rev-parse', `${commit}:./`]);
  const pack = await gitBytes(source, ['pack-objects', '--quiet', '--revs', '--stdout'], {
    input: `${tree}\n`,
    signal,
  });
  await git(target, ['index-pack', '--stdin'], { input: pack, signal });
  const author = ['-c', 'user.name=Berth', '-c', 'user.email=berth@localhost'];
  const made = await git(target, [
    ...author,
    'commit-tree',
    '--no-gpg-sign',
    '-m',
    standInMessage(commit),
    tree,
  ]);
  await git(target, ['update-ref', REFS.base, made]);
  return made;
}

async function checkOut(job: Job, source: string, target: string, what: string[]): Promise<void> {
  const options = { signal: job.signal, env: { GIT_LFS_SKIP_SMUDGE: '1' } };
  await git(target, ['checkout', '--quiet', '--no-recurse-submodules', ...what], options);
  for (const submodule of await listSubmodules(target)) {
    const [from, to] = [path.join(source, submodule.path), path.join(target, submodule.path)];
    if (!(await lstatWithin(source, Buffer.from(`${submodule.path}/.git`).toString('latin1')))) continue;
    const commit = job.withChanges ? await git(from, ['rev-parse', 'HEAD']) : submodule.commit;
    await initLike(from, to);
    await importHistory(from, to, commit, job.signal);
    await checkOut(job, from, to, ['--detach', commit]);
    job.trees.push(commit, await recordStart(to));
  }
  if (job.withChanges) await bringChanges(job, source, target);
}

async function bringChanges({ home, signal }: Job, source: string, target: string): Promise<void> {
  const list = async (...args: string[]) =>
    (await gitBytes(source, args, { signal })).toString('latin1').split('\0').filter(Boolean);
  const [changed, untracked] = await Promise.all([
    list('diff-index', '-z', '--name-only', '--no-renames', '--relative', '--ignore-submodules', 'HEAD'),
    list('ls-files', '-z', '--others', '--exclude-standard', '--exclude=/node_modules/'),
  ]);
  for (const name of [...changed, ...untracked]) {
    signal.throwIfAborted();
    const file = bytePath(source, name);
    if (isBerthsOwn(home, file.toString())) continue;
    const stats = await lstatWithin(source, name);
    if (stats?.isFile() || stats?.isSymbolicLink()) await placeInClone(target, name, file);
    else if (await lstatWithin(target, name)) await rm(bytePath(target, name), { recursive: true });
  }
}

/** Gives the tree of the working files. */
async function recordStart(clone: string): Promise<string> {
  const [index, scratch] = ['index', 'index.scratch'].map((name) => path.join(clone, '.git', name)) as [
    string,
    string,
  ];
  if (existsSync(index)) await copyFile(index, scratch);
  const options = { env: { GIT_INDEX_FILE: scratch } };
  await git(clone, ['add', '--all'], options);
  const tree = await git(clone, ['write-tree'], options);
  await rm(scratch, { force: true });
  await git(clone, ['update-ref', REFS.start, tree]);
  return tree;
}
