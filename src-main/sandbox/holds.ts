import { EventEmitter } from 'node:events';
import { EMPTY_LEDGER, type HoldEvent, type Ledger, record, type Times } from '../awake/rules.ts';
import { steadyNow } from '../common/clock.ts';
import { randomId } from '../common/hash.ts';

export type HoldKind = 'viewer' | 'turn' | 'job' | 'busy';

/** Who needs one sandbox. The rules are in awake/rules.ts; this gives them the time. */
export class Holds extends EventEmitter<{ changed: [] }> {
  ledger: Ledger = EMPTY_LEDGER;

  constructor(private readonly times: () => Times) {
    super();
    this.setMaxListeners(0);
  }

  note(event: HoldEvent): void {
    this.ledger = record(this.ledger, event, steadyNow(), this.times());
    this.emit('changed');
  }

  /** A hold that lasts until it is disposed, and then as long as the rules say. */
  take(kind: HoldKind): Disposable {
    const viewer = kind === 'viewer' ? randomId() : '';
    const [first, last]: [HoldEvent, HoldEvent] =
      kind === 'viewer'
        ? [
            { type: 'viewing', viewer },
            { type: 'closed', viewer },
          ]
        : kind === 'busy'
          ? [{ type: 'activity' }, { type: 'activity' }]
          : [
              { type: 'began', what: kind },
              { type: 'ended', what: kind },
            ];
    this.note(first);
    const hold = new DisposableStack();
    hold.defer(() => this.note(last));
    return hold;
  }
}
