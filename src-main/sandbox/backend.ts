import type { Environment, Manifests } from '../model/environment.ts';
import type { Session } from '../model/session.ts';
import type { Entry } from '../protocol/snapshotTree.ts';
import type { Handle } from './handle.ts';
import type { Machine, MachineListener } from './machine.ts';
import type { Maintenance } from './maintenance.ts';

/** For slow work: where its output goes, and what cancels it. */
export interface Progress {
  output(text: string): void;
  signal: AbortSignal;
}

/** One piece of work on one session's sandbox, such as a start or a checkpoint. */
export interface Task extends Progress {
  backend: Backend;
  /** The session as it is now. */
  session(): Session;
  update(change: Partial<Omit<Session, 'id' | 'slug'>>): void;
  /** Tells the user what is being done. */
  step(label: string): void;
}

export interface BackendInfo {
  version: string;
  rootless: boolean;
  /** What all of its machines have to share. */
  memoryBytes: number;
  /** What every process in its machines needs, before the session's own variables. */
  variables: Record<string, string>;
  /** For a bug report. */
  details: unknown;
}

export interface Capabilities {
  /** It may be able to pause a machine. Otherwise a pause is a stop. */
  freeze: boolean;
  /** A session can work in the user's own folder. */
  inPlace: boolean;
  companions: boolean;
}

/** How to get a first environment without running setup. */
export interface SetupShortcuts {
  skipSetup?: boolean;
  /** Start from the project's newest seal, whatever has changed since. */
  lastGood?: boolean;
}

/** What puts the user's files into a workspace. A backend calls each step when it is ready for it. */
export interface WorkspaceSeeder {
  /** Makes the session's clone, unless it has one or works in place. */
  create(task: Task): Promise<void>;
  /** The ignored files that the clone is yet to get, each with where it is now. */
  pendingCopies(task: Task): Promise<{ name: string; source: string }[]>;
  bringCopies(task: Task, handle: Handle): Promise<void>;
}

export interface Preparation extends SetupShortcuts {
  seeder: WorkspaceSeeder;
  /** Those of the session's checkpoints, which must stay usable. */
  recorded: Environment[];
}

/** A machine for one job, with no network. Disposing removes it. */
export interface JobMachine extends AsyncDisposable {
  handle: Handle;
}

/** Where sandboxes run. It is all that the rest of Berth knows of an engine. */
export interface Backend {
  readonly capabilities: Capabilities;
  readonly environments: Environments;
  readonly workspaces: Workspaces;
  readonly maintenance: Maintenance;

  /** Resolves once the engine answers, and what an earlier process left there has been put in order. */
  connect(): Promise<BackendInfo>;
  /** After the data folder was moved or copied, waits until its records name what is its own. */
  recordsAreCurrent(): Promise<void>;

  /** Gives the session a new environment. If that fails, it keeps the one that it had. */
  prepare(task: Task, preparation: Preparation): Promise<void>;
  /** Starts a machine from the session's environment. What an earlier machine installed is still there. */
  start(task: Task, listener: MachineListener): Promise<Machine>;
  /** Stops whatever runs of a session's machine, also after a start that failed halfway. */
  stop(session: Session): Promise<void>;
  /** Removes the machine with what it installed. The environment stays. */
  discard(session: Session): Promise<void>;
  /** Removes all that a session has here but its workspace and its companions' data. Gives what is left of its environment. */
  free(session: Session): Promise<Environment | null>;
  /** Removes all that a session has here but its workspace. */
  remove(session: Session): Promise<void>;

  /** A machine over the workspace of a sandbox that is down. To restore a checkpoint, it starts from that one's environment. */
  startJobMachine(task: Task, recorded?: Environment): Promise<JobMachine>;
  /** A machine with the companions' data below `COMPANION_DATA`, or `null` if they have none. */
  openCompanionData(task: Task): Promise<JobMachine | null>;
  /** The same for these companions alone, also where some data or the session's image is gone. `folders` are those that it has. */
  openRemainingData(
    task: Task,
    names: string[],
  ): Promise<(JobMachine & { folders: Record<string, string[]> }) | null>;
}

/** What can be done with the environments that a backend made, by those who cannot look into them. */
export interface Environments {
  /** Keeps all that a recorded environment lies on for a session. It only writes to the database, so it can be part of a transaction. */
  retain(sessionId: string, recorded: Environment): void;
  /** Gives up what only the `dropped` ones needed. */
  release(session: Session, dropped: Environment[], kept: Environment[]): Promise<void>;
  /** Rejects if a part of a recorded environment is gone. */
  requireRestorable(recorded: Environment): Promise<void>;
  /** Gives the session a fresh copy of the environment that it is restoring. `writeData` fills the companions' folders. */
  restore(task: Task, kept: Environment[], writeData: (handle: Handle) => Promise<unknown>): Promise<void>;
  /** The project's newest environment that this session could start from without setup. */
  lastGood(session: Session): { time: number; manifests: Manifests } | undefined;
  /** Keeps a session's environment for its project, for use offline. With `null`, the project keeps none. */
  keepForProject(project: string, environment: Environment | null): Promise<void>;
}

/** Files that are replaced together or not at all: one file, or those of a database. Paths are byte strings. */
export interface FileGroup {
  paths: string[];
  database: boolean;
}

/** Looks at workspaces from outside, whether or not their sandboxes run. It follows no link and runs nothing in them. */
export interface Workspaces {
  manifests(session: Session): Promise<Manifests>;
  /** Tells of changes that the guest cannot see, until `signal` aborts. `names`: files came or went. */
  watch(session: Session, onChange: (change: { names: boolean }) => void, signal: AbortSignal): void;
  /** The text of a small file in the git folder, or '' if there is none. */
  readGitFile(session: Session, name: string): Promise<string>;
  /** Yields `null` once it watches, and then the name of whatever changes at the top of the git folder. */
  watchGitFolder(session: Session, signal?: AbortSignal): AsyncIterable<string | null>;
  /** Whether the file at a path is as a snapshot's entry has it. */
  hasEntry(session: Session, path: string, entry: Entry): Promise<boolean>;
  /** Those that a program outside the sandbox has in use: a database open, or a file open for writing. */
  inUse<Group extends FileGroup>(session: Session, groups: Group[]): Promise<Group[]>;
  /** The size of a private clone. */
  bytes(sessionId: string): Promise<number>;
  /** Deletes a private clone. */
  erase(session: Session): Promise<void>;
  /** Takes out of the user's folder what only the sandbox of a deleted session needed there. */
  tidy(session: Session): Promise<void>;
}
