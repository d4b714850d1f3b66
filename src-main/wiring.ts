import { Agents } from './agent/agents.ts';
import { Models } from './agent/models.ts';
import { Permissions } from './agent/permissions.ts';
import { announcePreviews } from './agent/previewCards.ts';
import { TurnRecords } from './agent/turnRecords.ts';
import { Turns } from './agent/turns.ts';
import { TurnUndo } from './agent/undo.ts';
import { artifactEndpoint, attachmentEndpoint } from './api/bytes/agent.ts';
import { fileEndpoint } from './api/bytes/files.ts';
import { logsEndpoint } from './api/bytes/logs.ts';
import { createApi } from './api/router.ts';
import { agentRouter } from './api/routers/agent.ts';
import { appRouter } from './api/routers/app.ts';
import { awakeRouter } from './api/routers/awake.ts';
import { checkpointsRouter } from './api/routers/checkpoints.ts';
import { filesRouter } from './api/routers/files.ts';
import { gitRouter } from './api/routers/git.ts';
import { previewRouter } from './api/routers/preview.ts';
import { projectsRouter } from './api/routers/projects.ts';
import { sandboxRouter } from './api/routers/sandbox.ts';
import { servicesRouter } from './api/routers/services.ts';
import { sessionsRouter } from './api/routers/sessions.ts';
import { settingsRouter } from './api/routers/settings.ts';
import { shareRouter } from './api/routers/share.ts';
import { storageRouter } from './api/routers/storage.ts';
import { terminalRouter } from './api/routers/terminal.ts';
import { waysRouter } from './api/routers/ways.ts';
import type { Served } from './api/server.ts';
import { execSocket } from './api/sockets/exec.ts';
import { terminalSocket } from './api/sockets/terminal.ts';
import { Artifacts } from './artifacts/artifacts.ts';
import { ArtifactOrigin } from './artifacts/origin.ts';
import { SleepTimers } from './awake/sleepTimers.ts';
import { PodmanBackend } from './backends/podman/backend.ts';
import { FileEvents } from './backends/podman/fileEvents.ts';
import { Attachments } from './chat/attachments.ts';
import { Chat } from './chat/chat.ts';
import { Checkpoints } from './checkpoints/checkpoints.ts';
import { CheckpointHistory } from './checkpoints/history.ts';
import { Recorder } from './checkpoints/recorder.ts';
import { CheckpointRestorer } from './checkpoints/restorer.ts';
import { planBaseline } from './deletion/baseline.ts';
import { Deletion } from './deletion/deletion.ts';
import { WorkAtRisk } from './deletion/risks.ts';
import { Files } from './files/files.ts';
import { SourceControl } from './git/sourceControl.ts';
import { workspaceSeeder } from './git/workspaceSeeder.ts';
import { Events } from './model/events.ts';
import { TimedOnline } from './network/timedOnline.ts';
import { Hosts } from './preview/hosts.ts';
import { Listening } from './preview/listening.ts';
import { LocalPorts } from './preview/localPorts.ts';
import { Pages } from './preview/pages.ts';
import { Ports } from './preview/ports.ts';
import type { Backend } from './sandbox/backend.ts';
import { guardDisk } from './sandbox/diskGuard.ts';
import { Sandboxes } from './sandbox/sandboxes.ts';
import { Logs } from './services/logs.ts';
import { Services } from './services/services.ts';
import { SessionCreator } from './sessions/create.ts';
import { SessionEditor } from './sessions/edit.ts';
import { OfflinePreparer } from './sessions/prepareOffline.ts';
import { SessionViews } from './sessions/view.ts';
import { Shares } from './share/shares.ts';
import { Snapshots } from './snapshots/snapshots.ts';
import { Storage } from './storage/storage.ts';
import { AppSettings } from './store/appSettings.ts';
import { ChatStore } from './store/chat.ts';
import { CheckpointStore } from './store/checkpoints.ts';
import { openDatabase } from './store/database.ts';
import { DiscardStore } from './store/discards.ts';
import type { Home } from './store/home.ts';
import { KeyStore } from './store/keys.ts';
import { LandingStore } from './store/landings.ts';
import { AllowedHostStore, PortStore } from './store/ports.ts';
import { PreferenceStore } from './store/preferences.ts';
import { ProjectStore } from './store/projects.ts';
import { SessionStore } from './store/sessions.ts';
import { SnapshotStore } from './store/snapshots.ts';
import { UnsavedStore } from './store/unsaved.ts';
import type { Vault } from './store/vault.ts';
import { ComparisonStore } from './store/ways.ts';
import { Terminals } from './terminal/terminals.ts';
import { WayRunner } from './ways/runner.ts';
import { Ways } from './ways/ways.ts';

// The one file that puts Berth together, and the only one that names a backend. It has no logic of its own.

export { diagnoseAlone } from './backends/podman/doctor.ts';
export { createMissingMachine, missingMachine } from './backends/podman/engine/newMachine.ts';

/** Builds every feature. `stack` owns them, and closes them in the opposite order. */
export function assemble(home: Home, stack: AsyncDisposableStack, vault?: Vault) {
  const db = stack.adopt(openDatabase(home.data), (each) => void each.close());
  const events = new Events();
  const sessions = new SessionStore(db, events);
  const preferences = new PreferenceStore(db);
  const appSettings = new AppSettings(preferences, events);
  const projects = new ProjectStore(db);
  const unsaved = new UnsavedStore(db, events);
  const discards = new DiscardStore(db);
  const checkpointStore = new CheckpointStore(db);
  const comparisons = new ComparisonStore(db, events);

  const backend: Backend = stack.use(new PodmanBackend({ home, db, sessions, preferences, events }));
  const chat = stack.adopt(new Chat(new ChatStore(db), events), (each) => each.flush());
  const logs = stack.adopt(new Logs(home, events), (each) => each.flush());
  const snapshots = stack.use(new Snapshots(home, new SnapshotStore(db)));
  const history = new CheckpointHistory({
    sessions,
    events,
    environments: backend.environments,
    store: checkpointStore,
    snapshots,
    chat,
  });
  const restorer = new CheckpointRestorer({ home, snapshots, chat, history });
  const steps = { seeder: workspaceSeeder(home), restorer, planBaseline };
  const sandboxes = stack.use(new Sandboxes({ sessions, events, backend, appSettings, steps }));

  const services = new Services(sessions, sandboxes, logs, events);
  const listening = new Listening(sandboxes, events);
  const hosts = new Hosts(new AllowedHostStore(db), sessions, events);
  const ports = stack.use(
    new Ports({ sessions, sandboxes, events, preferences, store: new PortStore(db), listening, hosts }),
  );
  const localPorts = stack.use(new LocalPorts({ sessions, sandboxes, events }));
  const pages = new Pages(preferences);
  const sourceControl = new SourceControl({
    home,
    sessions,
    sandboxes,
    events,
    discards,
    landings: new LandingStore(db),
    unsaved,
  });
  const timedOnline = stack.use(new TimedOnline({ sessions, sandboxes }));
  const terminals = stack.use(new Terminals(sandboxes, events));
  guardDisk({ sandboxes, sessions, events });
  stack.use(new FileEvents({ sessions, sandboxes, events }));
  stack.use(new SleepTimers({ sessions, sandboxes, events, appSettings }));

  const attachments = new Attachments(home);
  const artifacts = new Artifacts(home, chat, events);
  const artifactOrigin = stack.use(new ArtifactOrigin(artifacts));
  const recorder = new Recorder({ sandboxes, events, snapshots, history });
  const records = new TurnRecords({ sessions, sandboxes, events, chat, snapshots, recorder });
  const models = new Models(preferences, new KeyStore(home, vault), events);
  const permissions = new Permissions({ chat, sessions, events });
  const app = { services, logs, pages, listening };
  const agents = new Agents({ sandboxes, sessions, events, chat, artifacts, attachments, records, app });
  const turns = stack.use(
    new Turns({
      sessions,
      sandboxes,
      events,
      chat,
      attachments,
      models,
      agents,
      permissions,
      records,
      pages,
      snapshots,
    }),
  );
  const turnUndo = new TurnUndo({
    sessions,
    sandboxes,
    events,
    chat,
    services,
    logs,
    snapshots,
    recorder,
    history,
    records,
    turns,
  });
  announcePreviews({ chat, events, sessions, listening, ports });
  const checkpoints = new Checkpoints({
    home,
    sessions,
    sandboxes,
    events,
    chat,
    ports,
    snapshots,
    store: checkpointStore,
    history,
    recorder,
    turns,
  });
  const files = new Files({ discards, events, userChanges: records });

  const risks = new WorkAtRisk({
    home,
    sessions,
    sandboxes,
    unsaved,
    comparisons,
    checkpointStore,
    snapshots,
    chat,
  });
  const deletion = new Deletion({ home, sessions, sandboxes, backend, events, preferences, risks });
  const views = new SessionViews({ ports, localPorts });
  const creator = new SessionCreator({ home, projects, sessions, sandboxes });
  const editor = new SessionEditor({ home, projects, sessions, sandboxes });
  const offline = new OfflinePreparer({
    home,
    projects,
    sessions,
    sandboxes,
    backend,
    events,
    services,
    logs,
    creator,
    deletion,
  });
  const runner = stack.use(
    new WayRunner({ sessions, sandboxes, events, chat, turns, records, snapshots }, comparisons),
  );
  const ways = stack.use(
    new Ways(
      {
        sessions,
        sandboxes,
        events,
        chat,
        attachments,
        models,
        pages,
        records,
        snapshots,
        checkpoints,
        deletion,
      },
      comparisons,
      runner,
    ),
  );
  const storage = stack.use(new Storage({ home, sessions, sandboxes, backend, events }));
  const shares = stack.use(
    new Shares({ sessions, sandboxes, events, ports, listening, pages, artifacts, appSettings, preferences }),
  );

  const routers = {
    app: appRouter({ home, sessions, backend, appSettings, preferences }),
    projects: projectsRouter({ home, projects, offline }),
    sessions: sessionsRouter({ sessions, views, creator, editor, deletion, risks }),
    sandbox: sandboxRouter({ maintenance: backend.maintenance, timedOnline, services, localPorts, editor }),
    awake: awakeRouter({ sessions, appSettings }),
    settings: settingsRouter({ appSettings, backend }),
    storage: storageRouter({ storage, deletion }),
    share: shareRouter({ shares }),
    files: filesRouter({ files, unsaved }),
    git: gitRouter({ sourceControl }),
    agent: agentRouter({
      sessions,
      sandboxes,
      chat,
      turns,
      turnUndo,
      permissions,
      records,
      models,
      artifacts,
      artifactOrigin,
      editor,
    }),
    checkpoints: checkpointsRouter({ checkpoints, views }),
    ways: waysRouter({ ways }),
    terminal: terminalRouter({ terminals }),
    services: servicesRouter({ services, logs }),
    preview: previewRouter({ listening, ports, hosts, pages, logs }),
  };
  const served: Served = {
    api: createApi(routers, events),
    bytes: new Map([
      ['/api/file', fileEndpoint(sandboxes, files)],
      ['/api/logs', logsEndpoint(sessions, logs)],
      ['/api/attachment', attachmentEndpoint(sessions, attachments)],
      ['/api/artifact', artifactEndpoint(artifacts)],
    ]),
    streams: new Map([
      ['/api/exec', execSocket(sandboxes)],
      ['/api/terminal', terminalSocket(terminals)],
    ]),
    sandboxes,
    preferences,
    events,
  };
  return { served, sessions, sandboxes, shares, deletion };
}
