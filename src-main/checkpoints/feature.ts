import type { Chat } from '../agent/chat.ts';
import type { Foundation } from '../foundation.ts';
import { CheckpointStore } from '../store/checkpoints.ts';
import { SnapshotStore } from '../store/snapshots.ts';
import { Ledger } from './ledger.ts';
import { Recorder } from './recorder.ts';
import { CheckpointRestorer } from './restorer.ts';
import { Snapshots } from './snapshots.ts';

/** What turns record with. Rewind and Fork come on top of both. */
export function openRecording(bench: Foundation & { chat: Chat }, stack: AsyncDisposableStack) {
  const snapshots = stack.use(new Snapshots(bench.home, new SnapshotStore(bench.db)));
  const store = new CheckpointStore(bench.db);
  const ledger = new Ledger({ ...bench, store, snapshots });
  bench.sandboxes.restorer = new CheckpointRestorer({ ...bench, snapshots, ledger });
  return { snapshots, store, ledger, recorder: new Recorder({ ...bench, snapshots, ledger }) };
}
