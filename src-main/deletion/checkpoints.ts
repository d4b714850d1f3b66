import type { Stored } from '../checkpoints/checkpoint.ts';
import { Objects } from '../checkpoints/objects.ts';
import { snapshotFolder } from '../checkpoints/snapshots.ts';
import { type Entry, toBytes, toText } from '../checkpoints/tree.ts';
import { lstatWithin } from '../git/copy.ts';
import { tryGit } from '../git/host.ts';
import { OBJECT_ID } from '../git/inside.ts';
import { blobIsAtHome, MAX_LOOKED_UP } from '../git/unlanded.ts';
import { CheckpointStore } from '../store/checkpoints.ts';
import type { Workbench } from '../workbench.ts';
import { isCache } from './caches.ts';
import { hasFile } from './ignored.ts';
import { named } from './named.ts';

/** The commits that a checkpoint's HEAD, branches, tags and stash point to, each with the checkpoint that has it. */
export async function checkpointTips({ db, home }: Workbench, id: string, repository: string) {
  const objects = new Objects(snapshotFolder(home));
  const child = async (folder: Entry | undefined, name: string) =>
    folder?.kind === 'folder'
      ? (await objects.tree(folder.ref)).find((each) => each.name === name)
      : undefined;
  const seen = new Set<string>();
  const linesOf = async (entry: Entry | undefined): Promise<string[]> => {
    if (!entry || seen.has(entry.ref)) return [];
    seen.add(entry.ref);
    if (entry.kind === 'file') return String(await objects.blob(entry.ref)).split('\n');
    if (entry.kind !== 'folder') return [];
    const lines: string[][] = [];
    for (const each of await objects.tree(entry.ref)) lines.push(await linesOf(each));
    return lines.flat();
  };

  const tips = new Map<string, string>();
  for (const checkpoint of new CheckpointStore(db).of(id)) {
    let git: Entry | undefined = {
      name: '',
      kind: 'folder',
      mode: 0,
      size: 0,
      ref: checkpoint.recording.files,
    };
    for (const name of toBytes(`${repository}.git`).split('/')) git = await child(git, name);
    const refs = await child(git, 'refs');
    const files = [
      ...['HEAD', 'packed-refs'].map((name) => child(git, name)),
      ...['heads', 'tags', 'stash'].map((name) => child(refs, name)),
    ];
    for (const file of await Promise.all(files)) {
      for (const line of await linesOf(file)) {
        const [tip = '', ref = ''] = line.split(' ');
        if (OBJECT_ID.test(tip) && /^($|refs\/(heads|tags|stash))/.test(ref))
          tips.set(tip, describe(checkpoint));
      }
    }
  }
  return tips;
}

const describe = ({ id, label }: Stored) => `checkpoint ${id}, “${label}”`;

const version = (path: string, entry: Entry | null) => `${entry?.ref} ${path}`;

/** Files of the user's own folder that a rewind replaced, and that neither the folder nor their repository has. */
export async function replacedFilesAtRisk(bench: Workbench, id: string): Promise<string[]> {
  const { snapshots, chat } = bench;
  const folder = bench.sessions.get(id).workspace.path;
  const checkpoints = new CheckpointStore(bench.db).of(id);
  if (!checkpoints.some(({ reason }) => reason === 'undo')) return [];

  // What the agent wrote is no edit of the user's, but what it wrote over may be.
  const beforeAgent = new Map<string, Entry | null>();
  const chats = new Set(checkpoints.flatMap((each) => each.chat?.tree ?? []));
  const rows = [chat.all(id)];
  for (const tree of chats) rows.push(JSON.parse(await snapshots.readText(tree)));
  for (const row of rows.flat()) {
    if (
      row.kind !== 'end' ||
      !row.before ||
      !row.after ||
      ![row.before, row.after].every((tree) => snapshots.has(tree))
    )
      continue;
    for (const { way, from, to } of await snapshots.compare(row.before, row.after))
      if (to && !Object.hasOwn(row.saved ?? {}, toText(way))) beforeAgent.set(version(way, to), from);
  }
  const usersVersion = (path: string, entry: Entry | null) => {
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

  // A rewind does not record where it went, so each earlier checkpoint counts as its target.
  const replaced = new Map<string, { path: string; entry: Entry; checkpoint: Stored }>();
  const broughtBack = new Set<string>();
  for (const [index, checkpoint] of checkpoints.entries()) {
    if (checkpoint.reason !== 'undo') continue;
    const differences = [];
    for (const tree of new Set(checkpoints.slice(0, index).map((each) => each.tree)))
      differences.push(await snapshots.compare(checkpoint.tree, tree));
    for (const { way: path, from } of differences.flat()) {
      const entry = usersVersion(path, from);
      const key = version(path, entry);
      if (
        entry &&
        entry.kind !== 'folder' &&
        entry.kind !== 'link' &&
        !isCache(path) &&
        !broughtBack.has(key)
      )
        replaced.set(key, { path, entry, checkpoint });
    }
    for (const { way, to } of differences.flat()) broughtBack.add(version(way, to));
  }

  const lost: string[] = [];
  let lookedUp = 0;
  for (const { path, entry, checkpoint } of replaced.values()) {
    if (await isInFolder(folder, path, entry)) continue;
    const small = entry.kind === 'file' && lookedUp++ < MAX_LOOKED_UP;
    if (small && (await isInRepository(folder, toText(path), await snapshots.read(entry.ref)))) continue;
    lost.push(`${toText(path)}, in ${describe(checkpoint)}`);
  }
  return named('A rewind replaced edits in your folder, which only its checkpoints still have.', lost);
}

async function isInFolder(folder: string, path: string, entry: Entry): Promise<boolean> {
  if (entry.kind === 'file') return hasFile(folder, path, entry.ref);
  // A large file is known by its size and time.
  const stats = await lstatWithin(folder, path);
  return entry.ref === `${stats?.size} ${Math.floor(stats?.mtimeMs ?? 0)}`;
}

async function isInRepository(folder: string, path: string, input: Buffer): Promise<boolean> {
  const { code, stdout } = await tryGit(folder, ['hash-object', '--stdin', '--no-filters'], { input });
  return code === 0 && (await blobIsAtHome(folder, path, stdout.toString().trim()));
}
