import type { Engine, Podman } from '../engine/engine.ts';
import type { Progress } from '../engine/images.ts';
import type { Session } from '../sessions/session.ts';
import type { ClaimStore } from '../store/claims.ts';
import type { Home } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Runtime } from './runtime.ts';

/** What all sandboxes share. */
export interface Shared {
  home: Home;
  engine: Engine;
  sessions: SessionStore;
  claims: ClaimStore;
  runtime: Runtime;
}

/** One piece of work on one session's sandbox. */
export interface Work extends Shared, Progress {
  podman: Podman;
  /** The session as it is now. */
  session(): Session;
  /** Tells the user what is being done. */
  step(label: string): void;
}

/** The name of a session's container, and of its network. */
export const sandboxName = (home: Home, sessionId: string): string => `berth-${home.id}-${sessionId}`;
