import { setTimeout as delay } from 'node:timers/promises';
import type { AnyTRPCProcedure } from '@trpc/server';
import { Wakeups } from '../common/wakeups.ts';
import type { EventName, Events } from '../model/events.ts';
import type { Routers } from './routers.ts';

type PathsIn<Node> = Node extends AnyTRPCProcedure
  ? never
  : { [Name in keyof Node & string]: Name | `${Name}.${PathsIn<Node[Name]>}` }[keyof Node & string];

/** A procedure of the API, such as `files.list`, or all below a name, such as `sessions`. */
export type ApiPath = PathsIn<{ [Name in keyof Routers]: Routers[Name]['_def']['record'] }>;

/** Answers that a window has to fetch again: those about one session, or about any. */
export interface Outdated {
  path: ApiPath;
  sessionId?: string;
}

/** Every event is listed, so a new one cannot be added without deciding what it outdates. */
const OUTDATES: Record<EventName, ApiPath[]> = {
  sessionChanged: ['sessions'],
  appSettingsChanged: ['settings'],
  apiStarted: [],
  storageChanged: ['storage'],

  machineChanged: [],
  backendResumed: [],
  guestStarted: [],
  sandboxConfigured: [],
  sandboxStopping: [],
  sandboxRemoved: [],
  setupOutput: [],
  sandboxOutput: [],
  troublesChanged: ['sandbox.troubles'],
  holdsChanged: [],
  turnHoldChanged: ['awake'],

  filesEdited: ['files.list', 'git.status'],
  fileContentsChanged: ['git.status', 'git.review', 'git.diff', 'git.history'],
  fileNamesChanged: ['files.list', 'files.filter', 'files.find', 'git.ignored'],
  unsavedTextChanged: ['files.unsavedVersions'],
  repositoryChanged: ['git', 'files.list'],
  workspaceRestored: ['files', 'git'],
  checkpointsChanged: ['checkpoints.list'],

  terminalsChanged: ['terminal'],
  servicesChanged: ['services'],
  logStarted: ['services.sources'],
  logWritten: ['services.tail'],

  listenersChanged: ['preview'],
  exposedPortsChanged: ['sessions', 'preview'],
  localPortsChanged: ['sessions'],
  hostNameRefused: ['preview.ports'],
  blockedHostsChanged: ['preview.hosts'],
  allowedHostsChanged: ['preview.hosts'],
  shareLinksChanged: ['share'],
  shareLinkOpened: ['share'],

  agentActivityChanged: ['agent.activity'],
  modelsChanged: ['agent.models'],
  chatReplaced: ['agent'],
  turnRecorded: ['agent.turn'],
  artifactPublished: ['agent.artifacts'],
  comparisonChanged: ['ways.get'],
};

/** About one frame: a burst of changes costs one repaint. */
const BATCH_MS = 12;

/** Yields batches without repeats, starting with an empty one once it listens. A slow reader gets fewer batches, never a backlog. */
export async function* followOutdated(events: Events, signal?: AbortSignal): AsyncGenerator<Outdated[]> {
  const pending = new Map<string, Outdated>();
  const wakeups = new Wakeups(signal);
  using following = new DisposableStack();
  for (const [name, paths] of Object.entries(OUTDATES)) {
    const collect = (...[sessionId]: [id?: string, ...more: unknown[]]) => {
      for (const path of paths) pending.set(`${path} ${sessionId}`, { path, sessionId });
      wakeups.wake();
    };
    if (paths.length > 0) following.use(events.subscribe(name as EventName, collect));
  }
  for (let first = true; !signal?.aborted; first = false) {
    const batch = [...pending.values()];
    pending.clear();
    if (first || batch.length > 0) yield batch;
    await wakeups.next();
    await delay(BATCH_MS);
  }
}
