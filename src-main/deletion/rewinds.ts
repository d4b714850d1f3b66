import type { Chat } from '../chat/chat.ts';
import { isCache, sourceFolders } from '../common/caches.ts';
import { toText } from '../common/fileNames.ts';
import { named } from '../common/namedList.ts';
import { parentsOf } from '../common/paths.ts';
import { MAX_LOOKED_UP, projectHasBlob } from '../git/unlanded.ts';
import type { StoredCheckpoint } from '../model/checkpoint.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import { tryGit } from '../repository/host.ts';
import { hasEntry } from '../repository/hostFiles.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { tryGitInside } from '../sandbox/workspaceGit.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { CheckpointStore } from '../store/checkpoints.ts';
import { parseChatCopy } from '../store/formats.ts';
import { describe } from './checkpoints.ts';

interface Needs {
  sandboxes: Sandboxes;
  checkpointStore: CheckpointStore;
  snapshots: Snapshots;
  chat: Chat;
}

const version = (path: string, entry: Entry | null) => `${entry?.ref} ${path}`;

/** What the agent wrote is no edit of the user's, but what it wrote over may be. Gives a function that finds that. */
async function usersVersions({ snapshots, chat }: Needs, id: string, checkpoints: StoredCheckpoint[]) {
  const beforeAgent = new Map<string, Entry | null>();
  const rows = [chat.all(id)];
  for (const tree of new Set(checkpoints.flatMap((each) => each.chat?.tree ?? [])))
    rows.push(parseChatCopy(await snapshots.readText(tree)));
  for (const row of rows.flat()) {
    if (row.kind !== 'end' || !row.before || !row.after) continue;
    if (![row.before, row.after].every((tree) => snapshots.has(tree))) continue;
    const isSaved = (path: string) =>
      [path, ...parentsOf(path)].some((each) => Object.hasOwn(row.saved ?? {}, each));
    for (const { path, from, to } of await snapshots.compare(row.before, row.after))
      if (to && !isSaved(toText(path))) beforeAgent.set(version(path, to), from);
  }
  return (path: string, entry: Entry | null) => {
    const passed = new Set<string>();
    for (
      let key = version(path, entry);
      beforeAgent.has(key) && !passed.has(key);
      key = version(path, entry)
    ) {
      passed.add(key);
      entry = beforeAgent.get(key) ?? null;
    }
    return entry;
  };
}

/** The user's versions of files that a rewind or Keep replaced, and that no later one brought back. */
async function replacedFiles(needs: Needs, id: string) {
  const { snapshots } = needs;
  const checkpoints = needs.checkpointStore.of(id);
  if (!checkpoints.some(({ reason }) => reason === 'undo')) return [];
  const usersVersion = await usersVersions(needs, id, checkpoints);
  const replaced = new Map<string, { path: string; entry: Entry; checkpoint: StoredCheckpoint }>();
  /** The user had already written over these when a rewind brought them back. */
  const outdated = new Set<string>();
  for (const [index, checkpoint] of checkpoints.entries()) {
    const { reason, tree, replacedBy } = checkpoint;
    if (reason !== 'undo') continue;
    // Version 0.1.0 did not record where a rewind went, so each earlier checkpoint counts as its target.
    const targets = replacedBy ? [replacedBy] : checkpoints.slice(0, index);
    const differences = [];
    for (const target of new Set(targets.map((each) => each.tree)))
      differences.push(await snapshots.compare(tree, target));
    const sinceBase = replacedBy?.base && (await snapshots.compare(replacedBy.base.tree, tree));
    const unseen = sinceBase && new Set(sinceBase.map(({ path }) => path));
    const spared = new Set(replacedBy?.spared);
    const changes = differences
      .flat()
      .filter(({ path }) => !spared.has(path) && (!unseen || unseen.has(path)))
      .map(({ path, from, to }) => ({
        path,
        entry: usersVersion(path, from),
        next: version(path, usersVersion(path, to)),
      }))
      .filter(({ path, entry, next }) => version(path, entry) !== next);
    for (const { path, entry } of changes) {
      if (entry && entry.kind !== 'folder' && entry.kind !== 'link' && !outdated.has(version(path, entry)))
        replaced.set(version(path, entry), { path, entry, checkpoint });
    }
    for (const { next } of changes) if (!replacedBy || !replaced.delete(next)) outdated.add(next);
  }
  return [...replaced.values()];
}

/**
 * Files of the user's that a rewind replaced, and that the workspace, the project and its repository all lack.
 * A clone needs a `handle`, since only its own git may be asked what it ignores.
 */
export async function replacedFilesAtRisk(needs: Needs, id: string, handle?: Handle): Promise<string[]> {
  const { session, backend } = needs.sandboxes.of(id);
  const { project, workspace } = session;
  const replaced = await replacedFiles(needs, id);
  const sources = await sourceFolders(
    replaced.map(({ path }) => toText(path)),
    (args, input) =>
      handle
        ? tryGitInside(handle, args, { body: input })
        : tryGit(project, args, { input }).catch(() => ({ code: null, stdout: Buffer.alloc(0) })),
  );
  const given = workspace.kind === 'clone' ? [workspace.origin?.copied, workspace.generated] : [];
  const lost: string[] = [];
  let lookedUp = 0;
  for (const { path, entry, checkpoint } of replaced) {
    const name = toText(path);
    const isEmptySideFile = entry.size === 0 && /-(wal|journal)$/.test(name);
    if (isCache(name, sources) || isEmptySideFile || given.some((each) => each?.[name] === entry.ref))
      continue;
    if (await hasEntry(project, path, entry)) continue;
    if (workspace.path !== project && (await backend.workspaces.hasEntry(session, path, entry))) continue;
    const small = entry.kind === 'file' && lookedUp++ < MAX_LOOKED_UP;
    if (small && (await isInRepository(project, name, await needs.snapshots.read(entry.ref)))) continue;
    lost.push(`${name}, in ${describe(checkpoint)}`);
  }
  const where = workspace.kind === 'clone' ? 'it' : 'your folder';
  return named(`A rewind replaced edits in ${where}, which only its checkpoints still have.`, lost);
}

async function isInRepository(folder: string, path: string, input: Buffer): Promise<boolean> {
  const { code, stdout } = await tryGit(folder, ['hash-object', '--stdin', '--no-filters'], { input });
  return code === 0 && (await projectHasBlob(folder, path, stdout.toString().trim()));
}
