import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** Opening a page or connecting a client is the user's own doing, so it also ends a pause that they asked for. */
export async function wakeForVisitor(sandbox: Sandbox): Promise<void> {
  const { kind } = sandbox.state;
  if (kind === 'paused' || kind === 'stopped') await sandbox.start();
}

/** How long a client waits for a server that is starting with its sandbox. */
const PORT_WAIT_MS = 30_000;
const LOOK_EVERY_MS = 100;

/** Until when clients wait, for each sandbox that one of them woke. */
const waitsUntil = new WeakMap<Sandbox, number>();

/** A connection to a port for a client, which wakes the sandbox and then waits for its server. `null` if none comes. */
export async function connectForVisitor(
  sandbox: Sandbox,
  port: number,
  client: Duplex,
  wake = wakeForVisitor,
): Promise<Duplex | null> {
  if (sandbox.state.kind !== 'ready') {
    await wake(sandbox);
    waitsUntil.set(sandbox, performance.now() + PORT_WAIT_MS);
  }
  while (!client.destroyed && (sandbox.state.kind === 'ready' || sandbox.state.kind === 'preparing')) {
    const stream = sandbox.state.kind === 'ready' && (await sandbox.handle.connect(port));
    if (stream) return stream;
    // A pool opens further connections while the first still waits.
    if (performance.now() >= (waitsUntil.get(sandbox) ?? 0)) break;
    await delay(LOOK_EVERY_MS, null, { ref: false });
  }
  return null;
}
