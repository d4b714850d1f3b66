import { rmSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { toBytes } from '../../common/fileNames.ts';
import { randomId, sha256 } from '../../common/hash.ts';
import { logged } from '../../common/log.ts';
import { parentsOf } from '../../common/paths.ts';
import type { Session } from '../../model/session.ts';
import { listedByGit, productionSecrets, type Sensitive } from '../../projects/detect/sensitive.ts';
import { lstatWithin } from '../../repository/hostFiles.ts';
import type { Home } from '../../store/home.ts';
import { GitMirror } from './gitMirror.ts';

const allFolders = (home: Home) => path.join(home.data, 'stand-ins');
const folderFor = (home: Home, root: string) => path.join(allFolders(home), sha256(root).slice(0, 16));

/** The read-only mirrors, by their folder. All containers over one project share them. */
const mirrors = new Map<string, GitMirror>();

export const mirrorAt = (folder: string): GitMirror | undefined => mirrors.get(folder);

/** What a container is shown in place of a workspace's git folders and secret files. */
export class StandIns implements AsyncDisposable {
  readonly #folder: string;

  /** `writable` ones are for one run of setup, which may write to them to no effect. Disposing removes those. */
  constructor(
    home: Home,
    root: string,
    readonly writable = false,
  ) {
    this.#folder = path.join(folderFor(home, root), writable ? `setup-${randomId()}` : '');
  }

  mirror(gitFolder: string): GitMirror {
    const folder = path.join(this.#folder, `git-${sha256(gitFolder).slice(0, 16)}`);
    const mirror = mirrors.get(folder) ?? new GitMirror(gitFolder, folder);
    if (!this.writable) mirrors.set(folder, mirror);
    return mirror;
  }

  async emptyFile(): Promise<string> {
    const file = path.join(this.#folder, this.writable ? `empty-${randomId()}` : 'empty');
    await mkdir(this.#folder, { recursive: true });
    await writeFile(file, '', { flag: 'a' });
    return file;
  }

  async gitLink(text: string): Promise<string> {
    const file = path.join(this.#folder, `link-${sha256(text).slice(0, 16)}`);
    await mkdir(this.#folder, { recursive: true });
    // Another session's sandbox may be reading it.
    if ((await readFile(file, 'utf8').catch(() => '')) !== text) await writeFile(file, text);
    return file;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.writable)
      await rm(this.#folder, { recursive: true, force: true }).catch(logged('Cleaning up after setup'));
  }
}

/** Of these names, the regular files that are reached through no link. */
export async function regularFiles(root: string, names: string[]): Promise<string[]> {
  const stats = await Promise.all(names.map((name) => lstatWithin(root, toBytes(name))));
  return names.filter((_, index) => stats[index]?.isFile());
}

/**
 * The ignored env files for production that a sandbox in place must not see, but for those that the user ticked.
 * One stays hidden until git tracks it, since the sandbox can edit .gitignore.
 */
export async function secretsToHide(
  home: Home,
  root: string,
  ticked: string[],
  found: Sensitive,
): Promise<string[]> {
  const record = path.join(folderFor(home, root), 'hidden');
  const [secrets, recorded] = await Promise.all([
    productionSecrets(root, found),
    readFile(record, 'utf8').catch(() => ''),
  ]);
  const earlier = recorded.split('\0').filter(Boolean);
  if (secrets.some((name) => !earlier.includes(name))) {
    await mkdir(path.dirname(record), { recursive: true });
    await writeFile(record, [...new Set([...earlier, ...secrets])].join('\0'));
  }
  const unignored = earlier.filter((name) => !secrets.includes(name));
  const tracked = await listedByGit(root, [], unignored);
  secrets.push(...unignored.filter((name) => !tracked.includes(name)));
  // A link shows nothing by being ticked, since the sandbox could point it at another secret.
  const shown = ticked.map((name) => path.posix.join(name, '.'));
  const hidden = secrets.filter((name) => ![...parentsOf(name), name].some((each) => shown.includes(each)));
  return regularFiles(root, hidden.sort());
}

/** Removes the stand-ins of every workspace that no session has any more. */
export async function removeUnusedStandIns(home: Home, sessions: () => Session[]): Promise<void> {
  if (!(await lstat(allFolders(home)).catch(() => null))) return;
  for (const name of await readdir(allFolders(home))) {
    const folder = path.join(allFolders(home), name);
    if (sessions().some(({ workspace }) => folderFor(home, workspace.path) === folder)) continue;
    for (const each of mirrors.keys()) if (path.dirname(each) === folder) mirrors.delete(each);
    // At once, so that no new session on that project comes between.
    rmSync(folder, { recursive: true, force: true });
  }
}
