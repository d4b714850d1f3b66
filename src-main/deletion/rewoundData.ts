import { buffer } from 'node:stream/consumers';
import {
  isEmptyRedisDump,
  lastClusterWrite,
  MAX_EMPTY_DUMP_BYTES,
  RUN_FILES,
} from '../common/databaseFiles.ts';
import { named } from '../common/namedList.ts';
import { parentsOf } from '../common/paths.ts';
import type { StoredCheckpoint } from '../model/checkpoint.ts';
import { companionDataName } from '../model/environment.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import { compare } from '../snapshots/difference.ts';
import { TreeLookup } from '../snapshots/lookup.ts';
import { contentsOf, Objects } from '../snapshots/objects.ts';
import { snapshotFolder } from '../snapshots/snapshots.ts';
import type { Home } from '../store/home.ts';
import { describe } from './checkpoints.ts';

/** The volumes whose data differs between two recordings, by more than their server's running. */
async function changedVolumes(
  objects: Objects,
  from: string | null,
  to: string | null,
): Promise<Set<string>> {
  const changed = new Set<string>();
  if (!from || !to) return changed;
  const [before, after] = [new TreeLookup(objects, from), new TreeLookup(objects, to)];
  const read = async (entry?: Entry) => (entry ? buffer(contentsOf(objects, entry)) : Buffer.alloc(0));
  const lastWrite = async (tree: TreeLookup, cluster: string) => {
    const segments = await tree.list(`${cluster}/pg_wal`);
    return lastClusterWrite([...segments.keys()], (name) => read(segments.get(name)));
  };
  const isData = async (entry: Entry | null) => {
    if (!entry || entry.kind === 'folder' || RUN_FILES.test(entry.name)) return false;
    const small = entry.kind === 'file' && entry.name.endsWith('.rdb') && entry.size < MAX_EMPTY_DUMP_BYTES;
    return !small || !isEmptyRedisDump(await read(entry));
  };
  const clusters = new Set<string>();
  for (const difference of await compare(objects, from, to)) {
    const [volume = '', folders] = [difference.path.split('/')[0], parentsOf(difference.path)];
    for (const folder of folders) if ((await after.list(folder)).has('pg_wal')) clusters.add(folder);
    if (changed.has(volume) || folders.some((folder) => clusters.has(folder))) continue;
    if ((await isData(difference.from)) || (await isData(difference.to))) changed.add(volume);
  }
  for (const cluster of clusters)
    if ((await lastWrite(before, cluster)) !== (await lastWrite(after, cluster)))
      changed.add(cluster.split('/')[0] ?? '');
  return changed;
}

/**
 * Companions' data that a rewind or Keep replaced. No checkpoint is taken when a turn ends, so what was written
 * between the start of a turn and the next checkpoint counts as the agent's.
 */
export async function rewoundDataAtRisk(home: Home, checkpoints: StoredCheckpoint[]): Promise<string[]> {
  const objects = new Objects(snapshotFolder(home));

  const lost = new Map<string | null, { volumes: Set<string>; checkpoint: StoredCheckpoint }>();
  /** What the last rewind brought back of that, and the next one would replace again. */
  let broughtBack: Iterable<string> = [];
  for (const [index, checkpoint] of checkpoints.entries()) {
    const { replacedBy, recording } = checkpoint;
    if (!replacedBy?.data) continue;
    const common = (replacedBy.base ?? replacedBy).data;
    const volumes = new Set<string>();
    let end = recording.data;
    for (const earlier of checkpoints.slice(0, index).reverse()) {
      const start = (earlier.replacedBy ?? earlier.recording).data;
      if (earlier.reason !== 'turn')
        for (const volume of await changedVolumes(objects, start, end)) volumes.add(volume);
      if (start === common) break;
      if (earlier.reason === 'undo') {
        for (const volume of broughtBack) volumes.add(volume);
        break;
      }
      end = start;
    }
    if (volumes.size > 0) lost.set(recording.data, { volumes, checkpoint });
    broughtBack = lost.get(replacedBy.data)?.volumes ?? [];
    lost.delete(replacedBy.data);
  }
  const names = [...lost.values()].flatMap(({ volumes, checkpoint }) =>
    Object.entries(checkpoint.recording.environment.companionFolders)
      .filter(([name, folders]) => folders.some((folder) => volumes.has(companionDataName(name, folder))))
      .map(([name]) => `${name}, in ${describe(checkpoint)}`),
  );
  return named("A rewind replaced a companion's data, which only its checkpoints still have.", names);
}
