import { setTimeout as delay } from 'node:timers/promises';
import { findRunning } from './api/client.ts';
import { BerthError } from './common/errors.ts';
import type { Core } from './core.ts';
import type { Address } from './store/address.ts';
import type { Home } from './store/home.ts';

/** Long enough for a Berth that is quitting to stop its sandboxes and let go of the lease. */
const LEASE_TIMEOUT_MS = 60_000;
const LEASE_POLL_MS = 50;

/** Runs Berth in this process or, if another process holds the data folder, gives that one's address. */
export async function hostOrAttach(
  home: Home,
  start: () => Promise<Core | null>,
): Promise<{ address: Address; core: Core | null }> {
  for (
    const deadline = performance.now() + LEASE_TIMEOUT_MS;
    performance.now() < deadline;
    await delay(LEASE_POLL_MS)
  ) {
    const address = await findRunning(home);
    if (address) return { address, core: null };
    const core = await start();
    if (core) return { address: core.address, core };
  }
  throw new BerthError('failed', `The Berth that holds ${home.data} does not answer.`, {
    fix: 'End that process and try again.',
  });
}
