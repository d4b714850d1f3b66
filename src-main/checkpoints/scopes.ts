import { SKIPPED_FOLDERS } from '../common/skippedFolders.ts';
import type { Session } from '../model/session.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import { PIECE_BYTES, type Scope } from '../protocol/snapshotTree.ts';

/** The name under which a session keeps the trees of its checkpoints. */
export const KEPT_AS = 'checkpoints';

/** Each holds for the workspace, the container, each private folder and the companions' data on its own. */
const LIMITS = { maxEntries: 1_000_000, maxBytes: 8 * 1024 ** 3 };
/** File times come from a clock that is a tick behind. */
const CLOCK_TICK_MS = 20;

/** The user's work, with ignored files such as `.env`, but not what tools install or cache. */
export const workScope = ({ environment }: Session): Scope => ({
  root: WORKSPACE,
  skipNames: SKIPPED_FOLDERS.recordingTurns,
  skipPaths: environment?.privateFolders ?? [],
  skipMarkers: ['CACHEDIR.TAG', 'pyvenv.cfg'],
  maxFileBytes: 64 * 1024 * 1024,
  maxEntries: 500_000,
  maxBytes: 4 * 1024 ** 3,
});

/** The whole workspace. In place, every `.git` is the user's. */
export const filesScope = (session: Session): Scope => ({
  ...workScope(session),
  ...LIMITS,
  skipNames: session.workspace.kind === 'in-place' ? ['.git'] : [],
  skipMarkers: [],
  exact: { since: 0 },
});

/** What was written to a layer that began at a time; with 0, all of a folder. */
export const layerScope = (root: string, since: number): Scope => ({
  root,
  ...LIMITS,
  skipNames: [],
  skipPaths: [],
  skipMarkers: [],
  maxFileBytes: PIECE_BYTES,
  exact: { since: Math.max(0, since - CLOCK_TICK_MS) },
});
