import type { Environment } from '../model/environment.ts';
import type { Companion } from '../model/settings.ts';
import type { Dial } from './link.ts';
import type { Troubles } from './troubles.ts';

export interface TerminalSize {
  cols: number;
  rows: number;
}

/** A pseudo-terminal with a program on it. */
export interface Pty {
  onData(listener: (text: string) => void): unknown;
  onExit(listener: (ending: { exitCode: number; signal?: number }) => void): unknown;
  write(data: string | Buffer): void;
  resize(cols: number, rows: number): void;
  /** Holds its output back, until `resume`. */
  pause(): void;
  resume(): void;
  kill(): void;
}

/** What a running machine tells its sandbox. */
export interface MachineListener {
  troubles: Troubles;
  log(source: string, text: string): void;
  /** Something happened that may have made `isIntact` false. */
  mayBeBroken(): void;
}

/** When each writable layer of a machine began. 0 is for one that lies on nothing. */
export interface Layers {
  /** The session's environment, as a checkpoint has to record it. */
  environment: Environment;
  rootSince: number;
  /** The private folders that the machine has. */
  folders: { path: string; since: number }[];
}

/** One run of a session's machine and its companions, from their start until they stop. */
export interface Machine {
  /** Each signal aborts when that companion has ended. */
  readonly companions: ReadonlyMap<string, { companion: Companion; ended: AbortSignal }>;
  /** The private folders that it has. One whose package is gone is left out. */
  readonly privateFolders: string[];

  /** Starts a new guest. */
  dial: Dial;
  openTerminal(argv: string[], env: string[], size: TerminalSize): Promise<Pty>;
  /** Rejects where it cannot be frozen. */
  pause(): Promise<void>;
  resume(): Promise<void>;
  /** Ends its processes at once. Its companions go on. */
  kill(): Promise<void>;
  /** Asks the engine. The companions follow a machine that was paused or resumed outside Berth. */
  refreshStatus(): Promise<'running' | 'paused' | 'stopped'>;
  /** Whether its mounts are still the ones that it started with. Quick enough to ask before every call. */
  isIntact(): boolean;

  /** Gets ready for the session's network mode. Gives `false` if only a new machine can have that mode. */
  prepareNetwork(): Promise<boolean>;
  /** Connects or disconnects it, as the session now says. */
  syncNetwork(): Promise<void>;

  /** What it uses now, with processor time counted from its start. `null` where that cannot be told. */
  usage(): Promise<{ memoryBytes: number; cpuNanoseconds: number } | null>;
  bytesWrittenByCompanions(): Promise<number>;
  layers(): Promise<Layers>;
  /** Pauses the companions until the result is disposed, as far as it can. */
  pauseCompanions(): Promise<AsyncDisposable & { allPaused: boolean }>;

  /** The companions are about to be stopped, so their exit is not reported as a crash. */
  expectStop(): void;
  /** Closes what the host keeps open for it. It runs on until the backend stops it. */
  detach(): void;
}
