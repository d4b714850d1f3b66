import { setTimeout as delay } from 'node:timers/promises';
import { steadyNow } from '../common/clock.ts';
import type { Sandbox } from './sandbox.ts';

/** Processor use is the difference between two readings this far apart. */
const SAMPLE_MS = 400;

/** What a sandbox uses now. A figure is `null` while it is down, or where the host cannot tell. */
export async function usageOf(sandbox: Sandbox) {
  const { state, stateSince, awakeMs } = sandbox.session;
  const read = async () => {
    if (state.kind !== 'ready' && state.kind !== 'paused') return null;
    const stats = await sandbox.machine?.usage();
    return stats && { ...stats, at: performance.now() };
  };
  const first = await read();
  const second = first && (await delay(SAMPLE_MS).then(read));
  return {
    memoryBytes: second?.memoryBytes ?? null,
    /** 1 is one whole core. */
    cores:
      first && second ? (second.cpuNanoseconds - first.cpuNanoseconds) / 1e6 / (second.at - first.at) : null,
    awakeMs: awakeMs + (state.kind === 'ready' ? Math.max(0, steadyNow() - stateSince) : 0),
  };
}
