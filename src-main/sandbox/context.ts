import type { Times } from '../awake/rules.ts';
import type { Engine, Podman } from '../engine/engine.ts';
import type { Progress } from '../engine/images.ts';
import type { Session } from '../sessions/session.ts';
import type { Settings } from '../sessions/settings.ts';
import type { ClaimStore, Resource } from '../store/claims.ts';
import type { Home } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Handle } from './handle.ts';
import type { Runtime } from './runtime.ts';

/** What all sandboxes share. */
export interface Shared {
  home: Home;
  engine: Engine;
  sessions: SessionStore;
  claims: ClaimStore;
  runtime: Runtime;
}

/** What a sandbox needs from the rest of Berth, and tells it. */
export interface Surroundings extends Shared {
  times(): Times;
  restorer(): Restorer | undefined;
  /** Podman, once what an earlier process left has been put in order. */
  podman(): Promise<Podman>;
  /** A place within the sandbox limit. */
  reserve(): Promise<Disposable>;
  /** Runs when the sandbox starts or its settings change. A failure fails the sandbox. */
  prepare(): Promise<void>;
  /** A guest is ready. `lost` aborts when it is gone. */
  linked(lost: AbortSignal): void;
  configured(before: Settings): void;
  setupOutput(text: string): void;
  log(source: string, text: string): void;
  troubled(): void;
}

/** One piece of work on one session's sandbox. */
export interface Work extends Shared, Progress {
  podman: Podman;
  /** The session as it is now. */
  session(): Session;
  /** Tells the user what is being done. */
  step(label: string): void;
}

/** A running container, whether or not its sandbox is ready. */
export interface Inside {
  work: Work;
  handle: Handle;
  /** Its mount points. */
  mounted: string[];
}

/** The stages of a start that carry out a session's `restoring`, in order. Without one they do nothing. */
export interface Restorer {
  files(work: Work): Promise<void>;
  /** New volumes, with the companions' data. */
  environment(work: Work): Promise<void>;
  /** The new container's own changes and packages, before anything runs in it. */
  layers(inside: Inside): Promise<void>;
  /** What the session's checkpoints lie on. */
  needs(id: string): Resource[];
  /** Drops the session's checkpoints. */
  forget(id: string): void;
}

/** The name of a session's container, and of its network. */
export const sandboxName = (home: Home, sessionId: string): string => `berth-${home.id}-${sessionId}`;
