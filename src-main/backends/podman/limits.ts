import type { Facts } from './engine/facts.ts';
import type { Limits } from './engine/spec.ts';

const MAX_MEMORY_BYTES = 8 * 1024 ** 3;

/** Threads count too, and a test run with a browser has over a thousand. */
const MAX_PROCESSES = 4096;

export function limitsFor(facts: Facts, wantedGb: number | null = null): Limits {
  // One runaway sandbox leaves a quarter of the engine's memory to everything else.
  const usual = Math.min(MAX_MEMORY_BYTES, Math.floor((facts.memoryBytes * 0.75) / 2 ** 28) * 2 ** 28);
  const memoryBytes = wantedGb ? Math.min(facts.memoryBytes, Math.round(wantedGb * 1024) * 2 ** 20) : usual;
  return {
    memoryBytes: facts.canLimitMemory ? memoryBytes : null,
    processes: facts.canLimitProcesses ? MAX_PROCESSES : null,
  };
}
