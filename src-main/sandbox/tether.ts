import { type FSWatcher, watch } from 'node:fs';
import { BerthError } from '../common/errors.ts';
import type { Podman } from '../engine/engine.ts';
import type { Hatch } from './hatch.ts';
import { Link } from './link.ts';
import type { guardMounts } from './mounts.ts';

/** A guest that is lost this often in a row, each time this soon, is not started again. */
const MAX_QUICK_LOSSES = 5;
const QUICK_LOSS_MS = 3000;

export class GuestKeepsEnding extends BerthError {
  constructor() {
    super('failed', "Something in the sandbox keeps ending Berth's helper.", {
      fix: 'Check what its services run, then start it again.',
    });
  }
}

export interface Alarms {
  linkLost(): void;
  /** Something happened beside a mount point. */
  mountsTouched(): void;
}

/** The host's ties to one run of a container: the link to its guest, and the watch on its mounts. */
export class Tether {
  link: Link | undefined;
  readonly #watchers: FSWatcher[];
  #quickLosses = 0;

  constructor(
    private readonly container: string,
    readonly mounts: ReturnType<typeof guardMounts>,
    private readonly hatch: Hatch,
    private readonly alarms: Alarms,
  ) {
    // Watching restores a mount at once. Where it cannot be had, the check before each call still does.
    this.#watchers = mounts.folders.flatMap((folder) => {
      try {
        return watch(folder, alarms.mountsTouched).on('error', () => {});
      } catch {
        return [];
      }
    });
  }

  /** Starts a guest unless one is there. Gives the link if it is new. */
  async connect(podman: Podman): Promise<Link | null> {
    if (this.link && !this.link.lost.aborted) return null;
    if (this.#quickLosses >= MAX_QUICK_LOSSES) {
      throw new GuestKeepsEnding();
    }
    const link = await Link.open(podman, this.container, this.hatch.isOpen ? this.hatch : undefined);
    const since = performance.now();
    this.link = link;
    link.lost.addEventListener('abort', () => {
      if (this.link !== link) return;
      this.#quickLosses = performance.now() - since < QUICK_LOSS_MS ? this.#quickLosses + 1 : 0;
      this.alarms.linkLost();
    });
    return link;
  }

  cut(): void {
    const { link } = this;
    this.link = undefined;
    link?.close();
    this.hatch.close();
    for (const watcher of this.#watchers) watcher.close();
  }
}
