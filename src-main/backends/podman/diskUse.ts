import path from 'node:path';
import { sum } from '../../common/folderSize.ts';
import { isPutAway } from '../../model/session.ts';
import type { DiskUse } from '../../sandbox/maintenance.ts';
import type { ClaimStore } from '../../store/claims.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { BASE_IMAGE } from './engine/baseImage.ts';
import { diskUse, imageBytes } from './engine/disk.ts';
import type { Podman } from './engine/engine.ts';
import { imageId } from './engine/images.ts';
import { sandboxName } from './engine/labels.ts';
import { companionResources, environmentOf } from './environment.ts';
import { unclaimedResources } from './reconcile.ts';

/** What this data folder has in Podman, by whom it belongs to. */
export async function measureDiskUse(
  podman: Podman,
  sessions: SessionStore,
  claims: ClaimStore,
): Promise<DiskUse> {
  const { home } = podman;
  const [use, unclaimed, base] = await Promise.all([
    diskUse(podman),
    unclaimedResources(podman, claims),
    imageId(podman, BASE_IMAGE),
  ]);
  const bytesOf = (name: string) => use.get(name) ?? 0;
  const kept = claims.kept();
  const keptNames = new Set(kept.flatMap(({ resources }) => resources.map(({ name }) => name)));
  const claimed = [
    ...Map.groupBy(
      claims.all().filter(({ name }) => !keptNames.has(name)),
      ({ name }) => name,
    ),
  ].map(([name, all]) => ({
    name,
    bytes: bytesOf(name),
    owners: all.map(({ sessionId }) => sessionId),
  }));
  const putAway = sessions
    .all()
    .filter(isPutAway)
    .map(({ id }) => id);

  const leftoverBytes = sum(unclaimed.map(({ name }) => bytesOf(name)));
  const data = sessions.all().flatMap((each) => companionResources(environmentOf(each)));
  const staying = new Set(data.map(({ name }) => name));
  const idle = claimed.filter(
    ({ name, owners }) => !staying.has(name) && owners.every((id) => putAway.includes(id)),
  );

  return {
    sandboxBytes: (id) =>
      bytesOf(sandboxName(home, id)) +
      sum(claimed.filter(({ owners }) => owners.length === 1 && owners[0] === id).map(({ bytes }) => bytes)),
    kept: kept.map(({ project, time, resources }) => ({
      project,
      name: path.basename(project),
      time,
      bytes: sum(resources.map(({ name }) => bytesOf(name))),
    })),
    sharedBytes: sum(claimed.filter(({ owners }) => owners.length > 1).map(({ bytes }) => bytes)),
    baseBytes:
      (base ? await imageBytes(podman, base) : 0) +
      sum([...use.keys()].filter((name) => name.startsWith(`berth-${home.id}-runtime-`)).map(bytesOf)),
    leftoverBytes,
    freeableBytes:
      leftoverBytes +
      sum(idle.map(({ bytes }) => bytes)) +
      sum(putAway.map((id) => bytesOf(sandboxName(home, id)))),
  };
}
