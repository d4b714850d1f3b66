import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** Well below the amount at which V8 steps in. */
const COLLECT_EVERY_BYTES = 4 * 1024 * 1024;

let collect: NodeJS.GCFunction | undefined;
let passed = 0;

/**
 * For each chunk that only passes through. V8 frees such buffers by collecting the whole heap, which halves the
 * rate of a download; collecting just the young objects in time costs little, and keeps memory flat.
 */
export function notePassing({ length }: Buffer): void {
  if ((passed += length) < COLLECT_EVERY_BYTES) return;
  passed = 0;
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc');
  collect?.({ type: 'minor' });
}
