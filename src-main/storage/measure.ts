import { lstat, readdir } from 'node:fs/promises';
import path from 'node:path';
import { snapshotFolder } from '../checkpoints/snapshots.ts';
import { Queue } from '../common/queue.ts';
import { listDeleted } from '../deletion/deleted.ts';
import { BASE_IMAGE } from '../engine/baseImage.ts';
import { diskUse, imageBytes } from '../engine/disk.ts';
import { imageId } from '../engine/images.ts';
import type { Foundation } from '../foundation.ts';
import { sandboxName } from '../sandbox/context.ts';
import { companionResources } from '../sandbox/environment.ts';
import { unclaimedResources } from '../sandbox/reconcile.ts';
import type { Session } from '../sessions/session.ts';
import { sessionFolder } from '../store/home.ts';

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Sizes only, and no link is followed, so this is safe on a folder that a sandbox has. */
async function folderBytes(folder: string, skip?: string): Promise<number> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const files = entries.filter((entry) => entry.isFile());
  let total = sum(
    await Promise.all(
      files.map(({ name }) =>
        lstat(path.join(folder, name)).then(
          ({ size }) => size,
          () => 0,
        ),
      ),
    ),
  );
  for (const entry of entries) {
    if (entry.isDirectory() && entry.name !== skip) total += await folderBytes(path.join(folder, entry.name));
  }
  return total;
}

/** Completed and archived sessions need their work kept, but no sandbox. */
export const isPutAway = ({ status }: Session): boolean => status === 'completed' || status === 'archived';

const measuring = new Queue();

/** What Berth uses on disk, by session, and how much of it no session needs. */
export const measureStorage = (foundation: Foundation) => measuring.run(() => measureNow(foundation));

/** Measuring has a container, which quitting must not leave behind. */
export const untilMeasured = async (): Promise<void> => void (await measuring.pending());

async function measureNow({ home, sessions, sandboxes, claims }: Foundation) {
  const podman = await sandboxes.podman();
  const [use, unclaimed, base, dataBytes, checkpointBytes] = await Promise.all([
    diskUse(podman),
    unclaimedResources(podman, claims),
    imageId(podman, BASE_IMAGE),
    folderBytes(home.data, 'sessions'),
    folderBytes(snapshotFolder(home)),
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

  const measure = async (id: string) => {
    const folder = sessionFolder(home, id);
    const own = claimed.filter(({ owners }) => owners.length === 1 && owners[0] === id);
    return {
      id,
      workspaceBytes: await folderBytes(path.join(folder, 'workspace')),
      historyBytes: await folderBytes(folder, 'workspace'),
      sandboxBytes: bytesOf(sandboxName(home, id)) + sum(own.map(({ bytes }) => bytes)),
    };
  };
  const rows = [];
  for (const { id } of sessions.all()) rows.push(await measure(id));
  const deleted = [];
  for (const each of listDeleted({ sessions })) {
    const { workspaceBytes, historyBytes, sandboxBytes } = await measure(each.id);
    deleted.push({ ...each, bytes: workspaceBytes + historyBytes + sandboxBytes });
  }
  const leftoverBytes = sum(unclaimed.map(({ name }) => bytesOf(name)));
  const data = sessions.all().flatMap(({ environment }) => companionResources(environment));
  const staying = new Set(data.map(({ name }) => name));
  const idle = claimed.filter(
    ({ name, owners }) => !staying.has(name) && owners.every((id) => putAway.includes(id)),
  );
  return {
    sessions: rows,
    deleted,
    /** Projects that are prepared for offline. */
    kept: kept.map(({ project, time, resources }) => ({
      project,
      name: path.basename(project),
      time,
      bytes: sum(resources.map(({ name }) => bytesOf(name))),
    })),
    /** Sealed setups that several sessions start from. */
    sharedBytes: sum(claimed.filter(({ owners }) => owners.length > 1).map(({ bytes }) => bytes)),
    /** The default image, which every data folder shares, and the guest's runtime. */
    baseBytes:
      (base ? await imageBytes(podman, base) : 0) +
      sum([...use.keys()].filter((name) => name.startsWith(`berth-${home.id}-runtime-`)).map(bytesOf)),
    /** The snapshot store, which all sessions' checkpoints and turns share. */
    checkpointBytes,
    /** The database, previews' storage and Berth's log. */
    otherBytes: Math.max(0, dataBytes - checkpointBytes),
    leftoverBytes,
    freeableBytes:
      leftoverBytes +
      sum(idle.map(({ bytes }) => bytes)) +
      sum(putAway.map((id) => bytesOf(sandboxName(home, id)))),
  };
}
