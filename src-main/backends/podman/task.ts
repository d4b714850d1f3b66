import type { Task } from '../../sandbox/backend.ts';
import type { ClaimStore } from '../../store/claims.ts';
import type { Home } from '../../store/home.ts';
import type { Podman } from './engine/engine.ts';
import type { Runtime } from './runtime.ts';

/** A task, with all that Podman's side of it needs. */
export interface PodmanTask extends Task {
  podman: Podman;
  home: Home;
  claims: ClaimStore;
  runtime: Runtime;
}
