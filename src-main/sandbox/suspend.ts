import type { Handle } from './handle.ts';

/** Stops all processes in the sandbox but the guest, until the result is disposed. */
export async function suspendProcesses(handle: Handle, signal: AbortSignal): Promise<AsyncDisposable> {
  const held = handle.messages('processes.suspend', null, { signal });
  await held.next();
  return { [Symbol.asyncDispose]: async () => void (await held.return(undefined)) };
}
