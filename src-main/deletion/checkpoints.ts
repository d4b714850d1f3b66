import { toBytes } from '../common/fileNames.ts';
import type { StoredCheckpoint } from '../model/checkpoint.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import { OBJECT_ID } from '../sandbox/workspaceGit.ts';
import { Objects } from '../snapshots/objects.ts';
import { snapshotFolder } from '../snapshots/snapshots.ts';
import type { Home } from '../store/home.ts';

/** The commits that a checkpoint's HEAD, branches, tags and stash point to, each with the checkpoint that has it. */
export async function checkpointTips(home: Home, checkpoints: StoredCheckpoint[], repository: string) {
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
  for (const checkpoint of checkpoints) {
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

export const describe = ({ id, label }: StoredCheckpoint) => `checkpoint ${id}, “${label}”`;
