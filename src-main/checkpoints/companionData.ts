import { BerthError } from '../common/errors.ts';
import type { Machine } from '../sandbox/machine.ts';

const MAX_READINGS = 6;

/** Reads the companions' data as of one moment: while they are frozen, or else until two readings agree. */
export async function readAtRest(machine: Machine, read: () => Promise<string>): Promise<string> {
  await using companions = await machine.pauseCompanions();
  let last = '';
  for (let readings = 0; readings < MAX_READINGS; readings++) {
    const tree = await read();
    if (companions.allPaused || tree === last) return tree;
    last = tree;
  }
  throw new BerthError('conflict', "A companion's data keeps changing, and this Podman cannot pause it.", {
    fix: 'Try again when it is idle.',
  });
}
