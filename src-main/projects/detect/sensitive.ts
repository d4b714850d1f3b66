import { lstat, readdir, readFile, realpath } from 'node:fs/promises';
import path from 'node:path';
import { parentsOf, pathBelow } from '../../common/paths.ts';
import { SKIPPED_FOLDERS } from '../../common/skippedFolders.ts';
import { tryGit } from '../../repository/host.ts';

const READ_AT_ONCE = 64;
/** So many paths fit on any system's command line. */
const PATHS_PER_CALL = 100;
const ENV_NAME = /^\.env|\.env$|^\.dev\.vars/i;
const STAGE_FOLDER = /^\.?(prod|production|staging|live)$/i;

/** Such as `.env.production`, `prod.env`, `deploy/live/.env` and `.envs/.production/.django`. */
export function isProductionEnv(file: string): boolean {
  const folders = file.split('/');
  const name = folders.pop() ?? '';
  const isEnv = ENV_NAME.test(name) || folders.includes('.envs');
  return isEnv && (/prod|staging|live/i.test(name) || folders.some((each) => STAGE_FOLDER.test(each)));
}

/**
 * The folders of a project that have a `.git`, and its env files for production, each with the file that it is or
 * links to. Only names are read, and the `own` folders, given as full paths, are not entered.
 */
export async function findSensitive(root: string, own: string[]) {
  const repositories: string[] = [];
  const envFiles = new Map<string, string>();
  const folders = [''];
  const visit = async (folder: string) => {
    for (const entry of await readdir(path.join(root, folder), { withFileTypes: true }).catch(() => [])) {
      const name = path.posix.join(folder, entry.name);
      if (entry.name === '.git') repositories.push(folder);
      else if (entry.isDirectory()) {
        if (!SKIPPED_FOLDERS.findingSecrets.includes(entry.name) && !own.includes(path.join(root, name)))
          folders.push(name);
      } else if (isProductionEnv(name)) {
        const real = await realpath(path.join(root, name)).catch(() => null);
        // A link that leaves the project leads nowhere in a sandbox.
        const file = real && (await lstat(real).catch(() => null))?.isFile() && pathBelow(root, real);
        if (file && !file.split('/').includes('.git')) envFiles.set(name, file);
      }
    }
  };
  while (folders.length > 0) await Promise.all(folders.splice(0, READ_AT_ONCE).map(visit));
  return { repositories: repositories.sort(), envFiles };
}

export type Sensitive = Awaited<ReturnType<typeof findSensitive>>;

/** Those of these files that `git ls-files` lists with these options. With no git or no repository, none. */
export async function listedByGit(root: string, options: string[], files: string[]): Promise<string[]> {
  const listed = new Set<string>();
  for (let at = 0; at < files.length; at += PATHS_PER_CALL) {
    const args = ['ls-files', '-z', ...options, '--', ...files.slice(at, at + PATHS_PER_CALL)];
    const result = await tryGit(root, args).catch(() => null);
    for (const name of result?.stdout.toString().split('\0') ?? []) listed.add(name);
  }
  return files.filter((file) => listed.has(file));
}

/**
 * A sandbox may have made a nested repository, so git must not run in one. In its index, each path follows its
 * length. Where it is stored in another way, the file is taken for untracked.
 */
async function isTrackedIn(repository: string, file: string): Promise<boolean> {
  const read = async (name: string) => ((await lstat(name)).isFile() ? readFile(name) : Buffer.alloc(0));
  try {
    const link = String(await read(path.join(repository, '.git'))).replace(/^gitdir: /, '');
    const index = await read(path.resolve(repository, link.trim() || '.git', 'index'));
    const length = Buffer.alloc(2);
    length.writeUInt16BE(Buffer.byteLength(file));
    return index.includes(Buffer.concat([length, Buffer.from(`${file}\0`)]));
  } catch {
    return false;
  }
}

/** The env files for production that git ignores, or that a submodule or nested repository does not track. */
export async function productionSecrets(root: string, { repositories, envFiles }: Sensitive) {
  const secrets: string[] = [];
  const outer: string[] = [];
  for (const file of new Set(envFiles.values())) {
    const nested = parentsOf(file).findLast((folder) => repositories.includes(folder));
    if (!nested) outer.push(file);
    else if (!(await isTrackedIn(path.join(root, nested), file.slice(nested.length + 1)))) secrets.push(file);
  }
  const ignored = await listedByGit(root, ['--others', '--ignored', '--exclude-standard'], outer);
  return [...secrets, ...ignored].sort();
}
