import { stat } from 'node:fs/promises';
import { randomId } from '../common/hash.ts';
import { log, logged } from '../common/log.ts';
import { ensureBaseImage } from '../engine/baseImage.ts';
import { createContainer, inspectContainer, listContainers, removeContainer } from '../engine/containers.ts';
import { copyVolumes, relabelImage, type VolumeCopy, volumeOrigin } from '../engine/duplicate.ts';
import type { Podman } from '../engine/engine.ts';
import { commitContainer, imageId, listImages, removeImage } from '../engine/images.ts';
import { HOME_LABEL, labelsFor } from '../engine/labels.ts';
import { listNetworks } from '../engine/networks.ts';
import { listVolumes } from '../engine/volumes.ts';
import { sandboxName } from '../sandbox/context.ts';
import { companionResources } from '../sandbox/environment.ts';
import { removeEverything } from '../sandbox/reconcile.ts';
import type { Session } from '../sessions/session.ts';
import type { ClaimStore, Resource } from '../store/claims.ts';
import { lockFile } from '../store/home.ts';
import { isDataFolder, PLACE_KEY, relocatePaths, replaceEverywhere, type Stores } from './paths.ts';

const RUNTIME_KEYS = 'runtime-volume/';
/** What Podman had with this folder's label before the folder began; `null` until that is known. */
const PREDECESSORS_KEY = 'predecessors';

const homeIdOf = (volume: string) => volume.split('-')[1] ?? '';

/**
 * What Berth makes in Podman is named and labelled after the data folder's path. A folder that was moved or copied
 * therefore gets volumes, images and containers of its own, with the contents of those that its records name.
 */
export class Relocation {
  constructor(private readonly parts: Stores & { claims: ClaimStore }) {
    const { preferences, sessions } = parts;
    const isNew = !preferences.get(PLACE_KEY) && sessions.all().length === 0 && this.#volumes().length === 0;
    if (isNew) preferences.set(PREDECESSORS_KEY, null);
    relocatePaths(parts, this.pending);
  }

  #claimed(kind: Resource['kind']): string[] {
    const { claims } = this.parts;
    const all = [...claims.all(), ...claims.kept().flatMap(({ resources }) => resources)];
    return [...new Set(all.filter((each) => each.kind === kind).map(({ name }) => name))];
  }

  #volumes(): string[] {
    return [
      ...this.#claimed('volume'),
      ...Object.values(this.parts.preferences.below(RUNTIME_KEYS)).map(String),
    ];
  }

  #isForeign = (volume: string) => homeIdOf(volume) !== this.parts.home.id;

  /** The records still name another data folder's volumes, and nothing may act on them. */
  get pending(): boolean {
    return this.#volumes().some(this.#isForeign);
  }

  /**
   * The names of what an earlier data folder at this path left in Podman. That folder may have been moved and not yet
   * opened, so reconciling leaves them.
   */
  async predecessors(podman: Podman): Promise<Set<string>> {
    const { preferences } = this.parts;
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
    const { home, db, sessions, claims, preferences } = this.parts;
    log('The data folder was moved or copied. Copying what its sessions have in Podman.');
    const foreign = this.#volumes().filter(this.#isForeign);
    const all = [...sessions.all(), ...sessions.deleted()];
    const renamed = new Map([...(await this.#copyVolumes(podman, all)), ...(await this.#copyImages(podman))]);
    const layers = new Map<string, string>();
    for (const { id } of all) {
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
      replaceEverywhere(this.parts, renamed);
      for (const [id, name] of layers) claims.claim(id, [{ kind: 'image', name }]);
      preferences.removeBelow(RUNTIME_KEYS);
    });
    await this.#clearAfterMove(podman, foreign).catch(
      logged('Removing what the data folder had before its move'),
    );
  }

  async #copyVolumes(podman: Podman, sessions: Session[]): Promise<Map<string, string>> {
    const { home } = this.parts;
    const data = sessions
      .flatMap(({ environment }) => companionResources(environment))
      .map(({ name }) => name);
    const renamed = new Map<string, string>();
    const copies: VolumeCopy[] = [];
    for (const from of this.#claimed('volume').filter(this.#isForeign)) {
      const to = `berth-${home.id}-${randomId(6)}`;
      renamed.set(from, to);
      // One that is lost stays lost, and its session says so.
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
      .flatMap(({ environment }) => environment?.folders ?? [])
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
