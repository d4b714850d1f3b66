import { Queue } from '../common/queue.ts';
import type { Foundation } from '../foundation.ts';
import { DiscardStore } from '../store/discards.ts';
import { LandingStore } from '../store/landings.ts';
import { UnsavedStore } from '../store/unsaved.ts';
import { FileIndex } from './fileIndex.ts';

export function openFiles({ db }: Foundation, _stack: AsyncDisposableStack) {
  return {
    fileIndex: new FileIndex(),
    unsaved: new UnsavedStore(db),
    discards: new DiscardStore(db),
    landings: new LandingStore(db),
    /** By session: two git commands that write at once would fail on git's lock. */
    gitQueue: new Queue(),
  };
}
