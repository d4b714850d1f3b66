import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { fieldToName, nulFields } from '../files/names.ts';
import { bytePath, lstatWithin } from '../git/copy.ts';
import { gitInside, tryGitInside } from '../git/inside.ts';
import { toLatin1 } from '../git/workingTree.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Session } from '../sessions/session.ts';
import { sourceFolders } from './caches.ts';
import { named } from './named.ts';

/** The hashes of what git ignores in these repositories of a clone, but for caches and build output. */
export async function hashIgnoredFiles(handle: Handle, { environment }: Session, repositories = ['']) {
  const paths: string[] = [];
  const everyListed: string[] = [];
  for (const folder of repositories) {
    const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    const listed = nulFields(await gitInside(handle, args, { folder })).map(fieldToName);
    for (const path of listed) everyListed.push(folder + path);
    // git lists a folder of only ignored files and then those files too.
    let parent: string | undefined;
    for (const path of listed) {
      if (parent && path.startsWith(parent)) continue;
      parent = path.endsWith('/') ? path : undefined;
      paths.push(folder + path.replace(/\/$/, ''));
    }
  }
  const skip = environment?.folders.map(({ path }) => path) ?? [];
  const sources = [
    ...(await sourceFolders(everyListed, (args, body) => tryGitInside(handle, args, { body }))),
  ];
  const schema = z.array(z.tuple([z.string(), z.string().length(64)]));
  return (await handle.call('fingerprint.files', { paths, skip, sources }, schema)).result;
}

/** Whether a folder of the user's has a file with this SHA-256 at this path, whose bytes are given as latin1. */
export async function hasFile(folder: string, path: string, hash: string): Promise<boolean> {
  if (path.split('/').includes('..')) return false;
  if (!(await lstatWithin(folder, path).catch(() => null))?.isFile()) return false;
  const found = createHash('sha256');
  for await (const chunk of createReadStream(bytePath(folder, path))) found.update(chunk);
  return found.digest('hex') === hash;
}

/** Ignored files never land, so one that was made or changed in a clone is nowhere else. */
export async function ignoredFilesAtRisk(handle: Handle, session: Session, repositories: string[]) {
  const { workspace, project, environment, restoring } = session;
  // Before its first start, all that is there came from the project or from setup.
  if (workspace.kind !== 'clone' || (!environment && !restoring)) return [];
  const [copied, generated] = [workspace.origin?.copied ?? {}, workspace.generated ?? {}];
  const [changedCopies, others]: [string[], string[]] = [[], []];
  for (const [path, hash] of await hashIgnoredFiles(handle, session, repositories)) {
    if (copied[path] === hash || generated[path] === hash) continue;
    if (await hasFile(project, toLatin1(path), hash)) continue;
    (Object.hasOwn(copied, path) ? changedCopies : others).push(path);
  }
  return [
    ...changedCopies.map((path) => `Its copy of ${path} was changed.`),
    ...named('It has ignored files that were made or changed in it.', others),
  ];
}
