import { BerthError } from '../common/errors.ts';
import { Link } from './link.ts';
import type { Machine } from './machine.ts';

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

/** The link to one machine's guest, which is started again whenever it is lost. */
export class GuestConnection {
  link: Link | undefined;
  #quickLosses = 0;

  constructor(
    readonly machine: Machine,
    private readonly onLost: () => void,
  ) {}

  /** Starts a guest unless one is there. Gives the link if it is new. */
  async connect(): Promise<Link | null> {
    if (this.link && !this.link.lost.aborted) return null;
    if (this.#quickLosses >= MAX_QUICK_LOSSES) throw new GuestKeepsEnding();
    const link = await Link.open(this.machine.dial);
    const since = performance.now();
    this.link = link;
    link.lost.addEventListener('abort', () => {
      if (this.link !== link) return;
      this.#quickLosses = performance.now() - since < QUICK_LOSS_MS ? this.#quickLosses + 1 : 0;
      this.onLost();
    });
    return link;
  }

  /** Ends the guest without taking that for a loss, and lets go of the machine. */
  close(): void {
    const { link } = this;
    this.link = undefined;
    this.machine.detach();
    link?.close();
  }
}
