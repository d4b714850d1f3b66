import type { Problem } from '../common/errors.ts';

export type Check = { name: string } & ({ found: string } | { problem: Problem });

export interface MachinePlan {
  memoryMb: number;
  cpus: number;
  diskGb: number;
  /** What the user is offered, as the end of a sentence. */
  description: string;
}

/** What a backend uses on disk for this data folder. */
export interface DiskUse {
  /** What one session alone has, beside its workspace. */
  sandboxBytes(sessionId: string): number;
  /** Projects that are prepared for offline. */
  kept: { project: string; name: string; time: number; bytes: number }[];
  /** Sealed setups that several sessions start from. */
  sharedBytes: number;
  /** The default image, which every data folder shares, and the guest's runtime. */
  baseBytes: number;
  /** What no session claims. */
  leftoverBytes: number;
  /** That, and the sandboxes of sessions that are put away. */
  freeableBytes: number;
}

/** What concerns a backend as a whole, and no one session. */
export interface Maintenance {
  /** Checks all that a session needs, as far as it can. */
  diagnose(): AsyncIterable<Check>;
  measure(): Promise<DiskUse>;
  removeLeftovers(): Promise<void>;
  /** The virtual machine that the engine needs, or `null` where none is missing. */
  missingMachine(): Promise<MachinePlan | null>;
  createMissingMachine(): Promise<void>;
}
