import type { RestoreStep } from '../protocol/operations/snapshots.ts';
import type { OperationInput } from '../protocol/operations.ts';
import { PIECE_BYTES } from '../protocol/snapshotTree.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Objects } from './objects.ts';
import { blobsOf, contentsOf, damagedRecord } from './objects.ts';

const STEPS_PER_CALL = 1000;

export type Step = Omit<RestoreStep, 'length'>;

interface Target extends Pick<OperationInput<'snapshot.restore'>, 'root' | 'inUse'> {
  handle: Handle;
  signal?: AbortSignal;
}

/** From the store, since the size in an entry is wrong if its file was being written while it was recorded. */
async function lengthOf(objects: Objects, { to }: Step): Promise<number> {
  if (to?.kind !== 'file' && to?.kind !== 'pieces') return 0;
  let length = 0;
  for (const hash of await blobsOf(objects, to)) length += await objects.blobSize(hash);
  return length;
}

/** The contents of the steps' files, one after another. Small files go together. */
async function* bodyOf(objects: Objects, steps: RestoreStep[]): AsyncGenerator<Buffer> {
  let [waiting, waitingBytes]: [Buffer[], number] = [[], 0];
  for (const { to, length } of steps) {
    let left = length;
    for await (const bytes of to && length > 0 ? contentsOf(objects, to) : []) {
      if ((left -= bytes.length) < 0) break;
      waiting.push(bytes);
      if ((waitingBytes += bytes.length) < PIECE_BYTES) continue;
      yield Buffer.concat(waiting);
      [waiting, waitingBytes] = [[], 0];
    }
    if (left !== 0) throw damagedRecord();
  }
  if (waitingBytes > 0) yield Buffer.concat(waiting);
}

/** Has the guest take the steps, with contents from the store. Gives for each the paths that it did not bring back. */
export async function restore(
  objects: Objects,
  { handle, signal, ...place }: Target,
  steps: Iterable<Step> | AsyncIterable<Step>,
): Promise<string[][]> {
  const results: string[][] = [];
  const batch: RestoreStep[] = [];
  const send = async () => {
    const sent = batch.splice(0);
    const options = { body: bodyOf(objects, sent), signal };
    results.push(...(await handle.call('snapshot.restore', { ...place, steps: sent }, options)).result);
  };
  for await (const step of steps)
    if (batch.push({ ...step, length: await lengthOf(objects, step) }) === STEPS_PER_CALL) await send();
  if (batch.length > 0) await send();
  return results;
}
