import { EventEmitter } from 'node:events';

export type HoldKind = 'viewer' | 'turn' | 'job' | 'busy';

/** Who needs a sandbox right now. */
export class Holds extends EventEmitter<{ taken: [HoldKind]; released: [HoldKind] }> {
  readonly #held = new Set<{ kind: HoldKind }>();

  take(kind: HoldKind): Disposable {
    const hold = { kind };
    this.#held.add(hold);
    this.emit('taken', kind);
    return { [Symbol.dispose]: () => void (this.#held.delete(hold) && this.emit('released', kind)) };
  }

  kinds(): HoldKind[] {
    return [...this.#held].map(({ kind }) => kind);
  }
}
