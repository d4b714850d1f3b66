import { z } from 'zod';
import { DATA, openData } from '../checkpoints/companions.ts';
import { sha256 } from '../common/hash.ts';
import { ensureBaseImage } from '../engine/baseImage.ts';
import { isOwnVolume } from '../engine/volumes.ts';
import type { Work } from '../sandbox/context.ts';
import type { Environment } from '../sandbox/environment.ts';

/** A hash of the data of each of these companions that has any. */
export async function hashCompanionData(work: Work, names: string[]): Promise<Map<string, string>> {
  const { environment } = work.session();
  const companions: Environment['companions'] = {};
  for (const [name, companion] of Object.entries(environment?.companions ?? {})) {
    if (!names.includes(name)) continue;
    const volumes: Record<string, string> = {};
    // Mounting a volume that is lost would make an empty one in its place.
    for (const [folder, volume] of Object.entries(companion.volumes))
      if (await isOwnVolume(work.podman, volume)) volumes[folder] = volume;
    if (Object.keys(volumes).length > 0) companions[name] = { ...companion, volumes };
  }
  const hashes = new Map<string, string>();
  if (!environment || Object.keys(companions).length === 0) return hashes;
  // The session's own image may have been freed.
  const image = await ensureBaseImage(work.podman, work);
  await using reader = await openData(work, { ...environment, companions, image });
  for (const [name, { volumes }] of Object.entries(companions)) {
    const parts: unknown[] = [];
    for (const folder of Object.keys(volumes).sort()) {
      const root = `${DATA}/${sha256(`${name}:${folder}`)}`;
      const options = { signal: work.signal };
      parts.push((await reader?.handle.call('fingerprint.data', { root }, z.string(), options))?.result);
    }
    hashes.set(name, sha256(JSON.stringify(parts)));
  }
  return hashes;
}

export async function companionDataAtRisk(work: Work): Promise<string[]> {
  const { environment, firstData = {} } = work.session();
  const started = Object.keys(environment?.companions ?? {}).filter((name) => firstData[name] !== null);
  return [...(await hashCompanionData(work, started))]
    .filter(([name, hash]) => firstData[name] !== hash)
    .map(([name]) =>
      Object.hasOwn(firstData, name)
        ? `The data of its companion ${name} has changed.`
        : `The data of its companion ${name} may have changed; Berth has no record of how it began.`,
    );
}
