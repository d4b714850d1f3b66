import { readFile, stat } from 'node:fs/promises';
import { sha256 } from '../common/hash.ts';
import { placeEntry, removeEntry, stampsOf } from '../files/files.ts';
import { filesToCopy } from '../git/copy.ts';
import { leaveFilesOutOfGit } from '../git/privateFolders.ts';
import type { Session } from '../sessions/session.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Work } from './context.ts';
import type { Handle } from './handle.ts';

export const SETUP_FAILED = 'Setup ended with exit code';

/** The entries of `copy` that Berth proposed. Setup has the network and runs install scripts, so they come after it. */
export const proposedCopies = ({ proposedCopies: proposed, settings }: Session): string[] =>
  proposed?.names.filter((name) => settings.copy.includes(name)) ?? [];

/** The ignored files that a clone's setup does not see. */
export const withheldCopies = (session: Session): string[] =>
  session.workspace.kind === 'clone' && !session.proposedCopies?.forSetup ? proposedCopies(session) : [];

export const withheldFromFailedSetup = (session: Session): string[] =>
  session.state.kind === 'failed' && session.state.problem.message.startsWith(SETUP_FAILED)
    ? withheldCopies(session)
    : [];

export function giveCopiesToSetup(sessions: SessionStore, id: string): void {
  sessions.update(id, { proposedCopies: { names: proposedCopies(sessions.get(id)), forSetup: true } });
}

/** The proposed files that a clone does not have yet. */
export async function comingCopies({ home, session }: Work) {
  const { project, workspace } = session();
  if (workspace.kind !== 'clone' || !workspace.origin) return [];
  const { copied } = workspace.origin;
  const names = proposedCopies(session()).filter((name) => !Object.hasOwn(copied, name));
  return filesToCopy(home, project, names);
}

/** Copies them in through the guest, since setup has had the clone. They replace any that setup made of that name. */
export async function bringCopies(work: Work, handle: Handle): Promise<void> {
  const files = await comingCopies(work);
  if (files.length === 0) return;
  const names = files.map(({ name }) => name);
  await leaveFilesOutOfGit(handle, names);
  // The side files of a database that setup made would damage the one that replaces it.
  const sides = names.flatMap((name) => ['-wal', '-shm', '-journal'].map((ending) => name + ending));
  for (const [index, stamp] of (await stampsOf(handle, sides)).entries())
    if (stamp) await removeEntry(handle, sides[index] ?? '');
  const copied: Record<string, string> = {};
  for (const { name, source } of files) {
    const [bytes, { mode }] = await Promise.all([readFile(source), stat(source)]);
    await placeEntry(handle, name, { bytes, link: false, mode: mode & 0o777 });
    copied[name] = sha256(bytes);
  }
  const { id, workspace } = work.session();
  if (workspace.kind !== 'clone' || !workspace.origin) return;
  const origin = { ...workspace.origin, copied: { ...workspace.origin.copied, ...copied } };
  work.sessions.update(id, { workspace: { ...workspace, origin } });
}
