import { firstFree, slugify } from '../common/sessionNames.ts';
import type { SessionStore } from '../store/sessions.ts';

/** A branch for a session of this name that neither the project nor another of its sessions has. */
export function freeBranch(
  sessions: SessionStore,
  project: string,
  branches: string[],
  name: string,
): string {
  const taken = new Set(branches);
  for (const other of [...sessions.all(), ...sessions.deleted()]) {
    if (other.project === project && other.workspace.kind === 'clone') taken.add(other.workspace.branch);
  }
  return firstFree(`berth/${slugify(name)}`, taken);
}
