import type { Environment } from '../model/environment.ts';
import type { Task, WorkspaceSeeder } from './backend.ts';
import type { Handle } from './handle.ts';
import type { Machine } from './machine.ts';

/** A running machine, whether or not its sandbox is ready. */
export interface Inside {
  task: Task;
  handle: Handle;
  machine: Machine;
}

/** The stages of a start that carry out a session's `restoring`, in order. Without one they do nothing. */
export interface Restorer {
  files(task: Task): Promise<void>;
  /** A fresh environment, with the companions' data. */
  environment(task: Task): Promise<void>;
  /** The new machine's own changes and packages, before anything runs in it. */
  layers(inside: Inside): Promise<void>;
  /** Those that the session's checkpoints have. */
  recordedEnvironments(id: string): Environment[];
  dropCheckpoints(id: string): void;
}

/** The parts of a start that features provide. */
export interface StartSteps {
  seeder: WorkspaceSeeder;
  restorer: Restorer;
  /** Is called first. Its result is called last, before the sandbox is ready and any service runs. */
  planBaseline(task: Task): (handle: Handle) => Promise<void>;
}
