import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** Well below the amount at which V8 steps in. */
const COLLECT_EVERY_BYTES = 4 * 1024 * 1024;

let collect: NodeJS.GCFunction | undefined;
let passed = 0;

function collector(): NodeJS.GCFunction {
  if (!collect) setFlagsFromString('--expose-gc');
  return (collect ??= runInNewContext('gc') as NodeJS.GCFunction);
}

/**
 * For each chunk that only passes through. V8 frees such buffers by collecting the whole heap, which halves the
 * rate of a download; collecting just the young objects in time costs little, and keeps memory flat.
 */
export function notePassing({ length }: Buffer): void {
  if ((passed += length) < COLLECT_EVERY_BYTES) return;
  passed = 0;
  collector()({ type: 'minor' });
}

/**
 * Ends the process now. `process.exit` alone can hang for good (nodejs/node#54918): it waits for V8's compiler threads,
 * and one that finds the heap at its limit waits for this thread to collect. A collection lets any such thread go on,
 * and leaves the others room to finish.
 */
export function exitProcess(code?: number): never {
  collector()();
  process.exit(code ?? process.exitCode);
}
