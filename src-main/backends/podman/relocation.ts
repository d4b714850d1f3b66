import { stat } from 'node:fs/promises';
import { randomId } from '../../common/hash.ts';
import { log, logged } from '../../common/log.ts';
import type { Resource } from '../../model/seal.ts';
import type { Session } from '../../model/session.ts';
import type { ClaimStore } from '../../store/claims.ts';
import { lockFile } from '../../store/home.ts';
import {
  isDataFolder,
  type MovedStores,
  PLACE_KEY,
  relocatePaths,
  replaceEverywhere,
} from '../../store/movedFolder.ts';
import { ensureBaseImage } from './engine/baseImage.ts';
import { createContainer, inspectContainer, listContainers, removeContainer } from './engine/containers.ts';
import { copyVolumes, relabelImage, type VolumeCopy, volumeOrigin } from './engine/duplicate.ts';
import type { Podman } from './engine/engine.ts';
import { commitContainer, imageId, listImages, removeImage } from './engine/images.ts';
import { HOME_LABEL, labelsFor, sandboxName } from './engine/labels.ts';
import { listNetworks } from './engine/networks.ts';
import { listVolumes } from './engine/volumes.ts';
import { companionResources, environmentOf } from './environment.ts';
import { removeEverything } from './reconcile.ts';

const RUNTIME_KEYS = 'runtime-volume/';
/** What Podman had with this folder's label before the folder began; `null` until that is known. */
const PREDECESSORS_KEY = 'predecessors';

const homeIdOf = (volume: string) => volume.split('-')[1] ?? '';

/**
 * What Berth makes in Podman is named and labelled after the data folder's path. A folder that was moved or copied
 * therefore gets volumes, images and containers of its own, with the contents of those that its records name.
 */
export class Relocation {
  constructor(private readonly stores: MovedStores & { claims: ClaimStore }) {
    const { preferences, sessions } = stores;
    const isNew = !preferences.get(PLACE_KEY) && sessions.all().length === 0 && this.#volumes().length === 0;
    if (isNew) preferences.set(PREDECESSORS_KEY, null);
    relocatePaths(stores, this.pending);
  }

  #claimed(kind: Resource['kind']): string[] {
    const { claims } = this.stores;
    const all = [...claims.all(), ...claims.kept().flatMap(({ resources }) => resources)];
    return [...new Set(all.filter((each) => each.kind === kind).map(({ name }) => name))];
  }

  #volumes(): string[] {
    return [
      ...this.#claimed('volume'),
      ...Object.values(this.stores.preferences.below(RUNTIME_KEYS)).map(String),
    ];
  }

  #isForeign = (volume: string) => homeIdOf(volume) !== this.stores.home.id;

  /** The records still name another data folder's volumes, and nothing may act on them. */
  get pending(): boolean {
    return this.#volumes().some(this.#isForeign);
  }

  /**
   * The names of what an earlier data folder at this path left in Podman. That folder may have been moved and not yet
   * opened, so reconciling leaves them.
   */
  async predecessors(podman: Podman): Promise<Set<string>> {
    const { preferences } = this.stores;
    if (preferences.get(PREDECESSORS_KEY) === null) {
      const lists = await Promise.all([
        listContainers(podman),
        listVolumes(podman),
        listNetworks(podman),
        listImages(podman),
      ]);
      preferences.set(
        PREDECESSORS_KEY,
        lists.flat().map((each) => ('id' in each ? each.id : each.name)),
      );
    }
    const names = preferences.get(PREDECESSORS_KEY);
    return new Set(Array.isArray(names) ? names : []);
  }

  /** The records change in one write at the end. What an interrupted run made is unclaimed, and is reconciled away. */
  async finish(podman: Podman): Promise<void> {
    if (!this.pending) return;
    const { home, db, sessions, claims, preferences } = this.stores;
    log('The data folder was moved or copied. Copying what its sessions have in Podman.');
    const foreign = this.#volumes().filter(this.#isForeign);
    const all = [...sessions.all(), ...sessions.deleted()];
    const renamed = new Map([...(await this.#copyVolumes(podman, all)), ...(await this.#copyImages(podman))]);
    const layers = new Map<string, string>();
    for (const id of [...all.map((each) => each.id), ...sessions.unreadable()]) {
      for (const homeId of new Set(foreign.map(homeIdOf))) {
        const image = await this.#copyContainer(
          podman,
          sandboxName({ ...home, id: homeId }, id),
          id,
          renamed,
        );
        if (image) layers.set(id, image);
      }
    }
    db.transaction(() => {
      replaceEverywhere(this.stores, renamed);
      for (const [id, name] of layers) claims.claim(id, [{ kind: 'image', name }]);
      preferences.removeBelow(RUNTIME_KEYS);
    });
    await this.#clearAfterMove(podman, foreign).catch(
      logged('Removing what the data folder had before its move'),
    );
  }

  async #copyVolumes(podman: Podman, sessions: Session[]): Promise<Map<string, string>> {
    const { home } = this.stores;
    const data = sessions.flatMap((each) => companionResources(environmentOf(each))).map(({ name }) => name);
    const renamed = new Map<string, string>();
    const copies: VolumeCopy[] = [];
    for (const from of this.#claimed('volume').filter(this.#isForeign)) {
      const to = `berth-${home.id}-${randomId(6)}`;
      renamed.set(from, to);
      // A volume that is missing is not made anew, so that its session reports the loss.
      const origin = await volumeOrigin(podman, from);
      if (origin)
        copies.push({
          from,
          to,
          labels: { ...origin.labels, [HOME_LABEL]: home.data },
          exact: data.includes(from),
        });
    }
    if (copies.length === 0) return renamed;
    const image = await ensureBaseImage(podman, { output: log, signal: new AbortController().signal });
    // A checkpoint takes what is older than an overlay's upper volume to come from below, so those are made last.
    const uppers = sessions
      .flatMap((each) => environmentOf(each)?.folders ?? [])
      .filter(({ sealed }) => sealed);
    const isUpper = ({ from }: VolumeCopy) => uppers.some(({ upper }) => upper === from);
    await copyVolumes(
      podman,
      image,
      copies.filter((each) => !isUpper(each)),
    );
    await copyVolumes(podman, image, copies.filter(isUpper));
    return renamed;
  }

  async #copyImages(podman: Podman): Promise<Map<string, string>> {
    const own = (await listImages(podman)).map(({ id }) => id);
    const renamed = new Map<string, string>();
    for (const image of this.#claimed('image')) {
      if (own.includes(image) || !(await imageId(podman, image))) continue;
      renamed.set(image, await relabelImage(podman, image, labelsFor(podman.home, 'environment')));
    }
    return renamed;
  }

  /** Gives the image of what was installed in the container. The next start makes it anew, with this folder's mounts. */
  async #copyContainer(podman: Podman, from: string, id: string, renamed: Map<string, string>) {
    const found = await inspectContainer(podman, from);
    if (!found) return null;
    const inherited = Object.entries(found.labels).map(([key, value]) => [key, renamed.get(value) ?? value]);
    const labels = { ...Object.fromEntries(inherited), ...labelsFor(podman.home, 'sandbox', id) };
    const committed = await commitContainer(podman, from);
    const image = await relabelImage(podman, committed, labels);
    // This takes only its tag, since the new image lies on it.
    await removeImage(podman, committed).catch(logged(`Removing ${committed}`));
    const name = sandboxName(podman.home, id);
    await removeContainer(podman, name);
    await createContainer(podman, { name, image, labels, command: ['true'], mounts: [], network: null });
    return image;
  }

  /**
   * Only where this is provably the very folder that made them: its lock file, which is never written and whose
   * change time no copy keeps, is older than its volumes, and no data folder is at the old path.
   */
  async #clearAfterMove(podman: Podman, volumes: string[]): Promise<void> {
    const { ctimeMs } = await stat(lockFile(podman.home));
    const cleared = new Set<string>();
    for (const volume of volumes) {
      const { folder, time = 0 } = (await volumeOrigin(podman, volume)) ?? {};
      if (!folder || cleared.has(folder) || time < ctimeMs || isDataFolder(folder)) continue;
      cleared.add(folder);
      await removeEverything({ ...podman, home: { ...podman.home, data: folder, id: homeIdOf(volume) } });
    }
  }
}
