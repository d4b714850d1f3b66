import { EventEmitter } from 'node:events';
import { steadyNow } from '../common/clock.ts';
import { randomId } from '../common/hash.ts';
import { type HoldEvent, type HoldState, NO_HOLDS, record, type Times } from './holdRules.ts';

export type HoldKind = 'viewer' | 'turn' | 'job' | 'busy';

/** Who needs one sandbox. The rules are in holdRules.ts; this gives them the time. */
export class Holds extends EventEmitter<{ changed: [] }> {
  state: HoldState = NO_HOLDS;

  constructor(private readonly times: () => Times) {
    super();
    this.setMaxListeners(0);
  }

  note(event: HoldEvent): void {
    this.state = record(this.state, event, steadyNow(), this.times());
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
