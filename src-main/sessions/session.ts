import type { Restoring } from '../checkpoints/checkpoint.ts';
import { steadyNow } from '../common/clock.ts';
import type { Origin } from '../git/origin.ts';
import type { Environment } from '../sandbox/environment.ts';
import type { SandboxState } from '../sandbox/state.ts';
import type { Settings } from './settings.ts';

export const STATUSES = ['backlog', 'todo', 'active', 'completed', 'archived'] as const;
export type Status = (typeof STATUSES)[number];

export interface Clone {
  kind: 'clone';
  path: string;
  branch: string;
  /** `null` where the project's HEAD was detached. */
  baseBranch: string | null;
  /** `null` until the clone is made. */
  origin: Origin | null;
  /** The fork of a folder that is no repository: it has no origin, and its branch is only a name. */
  copy?: boolean;
  /** The user chose to give the session the plain text of files that their git encrypts. */
  decrypt?: boolean;
  /** The hashes of the ignored files that were there when the sandbox was first ready. */
  generated?: Record<string, string>;
}

export type Workspace = Clone | { kind: 'in-place'; path: string };

export interface Session {
  id: string;
  /** One DNS label, for the preview's origin. It never changes. */
  slug: string;
  name: string;
  /** Berth made the name up, so a better one may replace it. */
  nameIsGenerated: boolean;
  /** The project's real path. */
  project: string;
  status: Status;
  description: string;
  /** The user wants its sandbox kept awake. */
  pinned: boolean;
  /** Time in the state `ready`, not counting the present stretch. */
  awakeMs: number;
  /** When the sandbox took its present state. */
  stateSince: number;
  createdAt: number;
  workspace: Workspace;
  /** The approved copy, which is all that Berth runs from. */
  settings: Settings;
  /** While awaiting approval: what the project's files proposed. */
  proposed?: Settings;
  state: SandboxState;
  /** `null` until setup has first succeeded. */
  environment: Environment | null;
  /** The entries of `copy` that Berth proposed. Setup does not see them until the user agrees. */
  proposedCopies?: { names: string[]; forSetup: boolean };
  /** An offline session has the network until this time. */
  onlineUntil?: number;
  restoring?: Restoring;
  /** The session that this one works for. Lists of sessions leave it out. */
  helperOf?: string;
  /** Deletion has begun; the next start finishes it. */
  deleting?: boolean;
  /** It has been under Recently deleted since then. */
  deletedAt?: number;
  /** By companion: the hash of its data once it had first started and was migrated; `null` until then. */
  firstData?: Record<string, string | null>;
}

export const isConnected = (
  { settings: { network }, onlineUntil = 0 }: Session,
  now = steadyNow(),
): boolean => network === 'online' || (network === 'offline' && now < onlineUntil);
