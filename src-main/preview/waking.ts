import type { Sandbox } from '../sandbox/sandbox.ts';

/** Opening a page or connecting a client is a wish of the user's, so it also ends a pause that they asked for. */
export async function wakeForVisitor(sandbox: Sandbox): Promise<void> {
  const { kind } = sandbox.state;
  if (kind === 'paused' || kind === 'stopped') await sandbox.start();
}
