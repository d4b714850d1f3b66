import { sourceFolders } from '../common/caches.ts';
import { nulFields, toBytes, toText } from '../common/fileNames.ts';
import { named } from '../common/namedList.ts';
import type { Session } from '../model/session.ts';
import { hasFile } from '../repository/hostFiles.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitInside, tryGitInside } from '../sandbox/workspaceGit.ts';

/** The hashes of what git ignores in these repositories of a clone, but for caches and build output. */
export async function hashIgnoredFiles(handle: Handle, { environment }: Session, repositories = ['']) {
  const paths: string[] = [];
  const everyListed: string[] = [];
  for (const folder of repositories) {
    const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    const listed = nulFields(await gitInside(handle, args, { folder })).map(toText);
    for (const path of listed) everyListed.push(folder + path);
    // git lists a folder of only ignored files and then those files too.
    let parent: string | undefined;
    for (const path of listed) {
      if (parent && path.startsWith(parent)) continue;
      parent = path.endsWith('/') ? path : undefined;
      paths.push(folder + path.replace(/\/$/, ''));
    }
  }
  const skip = environment?.privateFolders ?? [];
  const sources = [
    ...(await sourceFolders(everyListed, (args, body) => tryGitInside(handle, args, { body }))),
  ];

  return (await handle.call('fingerprint.files', { paths, skip, sources })).result;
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
    if (await hasFile(project, toBytes(path), hash)) continue;
    (Object.hasOwn(copied, path) ? changedCopies : others).push(path);
  }
  return [
    ...changedCopies.map((path) => `Its copy of ${path} was changed.`),
    ...named('It has ignored files that were made or changed in it.', others),
  ];
}
