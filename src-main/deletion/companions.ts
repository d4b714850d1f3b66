import { sha256 } from '../common/hash.ts';
import { companionDataName } from '../model/environment.ts';
import { COMPANION_DATA } from '../protocol/layout.ts';
import type { Task } from '../sandbox/backend.ts';

/** A hash of the data of each of these companions that has any. */
export async function hashCompanionData(task: Task, names: string[]): Promise<Map<string, string>> {
  const hashes = new Map<string, string>();
  await using reader = await task.backend.openRemainingData(task, names);
  if (!reader) return hashes;
  for (const [name, folders] of Object.entries(reader.folders)) {
    const parts: string[] = [];
    for (const folder of folders.toSorted()) {
      const root = `${COMPANION_DATA}/${companionDataName(name, folder)}`;
      parts.push((await reader.handle.call('fingerprint.data', { root }, { signal: task.signal })).result);
    }
    hashes.set(name, sha256(JSON.stringify(parts)));
  }
  return hashes;
}

export async function companionDataAtRisk(task: Task): Promise<string[]> {
  const { environment, firstData = {} } = task.session();
  const started = Object.keys(environment?.companionFolders ?? {}).filter((name) => firstData[name] !== null);
  return [...(await hashCompanionData(task, started))]
    .filter(([name, hash]) => firstData[name] !== hash)
    .map(([name]) =>
      Object.hasOwn(firstData, name)
        ? `The data of its companion ${name} has changed.`
        : `The data of its companion ${name} may have changed; Berth has no record of how it began.`,
    );
}
