import { EventEmitter } from 'node:events';
import type { SandboxState } from './sandboxState.ts';
import type { Settings } from './settings.ts';

/** All that happens in Berth which another feature, or a window, may have to follow. `id` is a session's. */
export interface DomainEvents {
  /** Its record was added, changed or removed. */
  sessionChanged: [id: string];
  appSettingsChanged: [];
  /** The API listens, and has stored its port. */
  apiStarted: [];
  storageChanged: [];

  /** The backend saw a machine pause or go on, whoever asked for that. */
  machineChanged: [id: string, status: 'paused' | 'running'];
  /** The backend is followed again after a gap, in which anything may have happened. */
  backendResumed: [];
  /** A sandbox is ready with a new guest. `lost` aborts when that guest is gone. */
  guestStarted: [id: string, lost: AbortSignal];
  /** Settings changed under a sandbox that is up. */
  sandboxConfigured: [id: string, before: Settings];
  /** Its guest is about to be ended. Its state changes only once the backend has stopped it. */
  sandboxStopping: [id: string, next: SandboxState];
  /** The session is being deleted, and its sandbox is gone. */
  sandboxRemoved: [id: string];
  setupOutput: [id: string, text: string];
  /** Output of a companion or of the `migrate` command. */
  sandboxOutput: [id: string, source: string, text: string];
  troublesChanged: [id: string];
  holdsChanged: [id: string];
  /** A turn began or ceased to keep the sandbox awake. */
  turnHoldChanged: [id: string];

  /** The user saved, made, moved or deleted a file. */
  filesEdited: [id: string];
  fileContentsChanged: [id: string];
  fileNamesChanged: [id: string];
  unsavedTextChanged: [id: string];
  repositoryChanged: [id: string];
  /** A rewind, Keep, or undoing a turn replaced files. */
  workspaceRestored: [id: string];
  checkpointsChanged: [id: string];

  terminalsChanged: [id: string];
  servicesChanged: [id: string];
  /** A source logged its first line. */
  logStarted: [id: string];
  logWritten: [id: string];

  /** Other ports listen inside the sandbox. */
  listenersChanged: [id: string];
  exposedPortsChanged: [id: string];
  localPortsChanged: [id: string];
  /** An app refused the preview's host name. */
  hostNameRefused: [id: string];
  blockedHostsChanged: [id: string];
  allowedHostsChanged: [];
  shareLinksChanged: [];
  shareLinkOpened: [id: string];

  /** An agent began or ceased to work, or to wait for an answer. */
  agentActivityChanged: [];
  modelsChanged: [];
  chatReplaced: [id: string];
  turnRecorded: [id: string];
  artifactPublished: [id: string];
  comparisonChanged: [id: string];
}

export type EventName = keyof DomainEvents;

export class Events extends EventEmitter<DomainEvents> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }

  /** Like `on`, until the result is disposed. */
  subscribe<Name extends EventName>(
    name: Name,
    listener: (...details: DomainEvents[Name]) => unknown,
  ): Disposable {
    this.on(name, listener as never);
    return { [Symbol.dispose]: () => void this.off(name, listener as never) };
  }
}
