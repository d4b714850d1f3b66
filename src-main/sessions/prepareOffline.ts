import { PassThrough } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { BerthError, problemOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { Deletion } from '../deletion/deletion.ts';
import type { Environment } from '../model/environment.ts';
import type { Events } from '../model/events.ts';
import { inspectProject, resolveProject } from '../projects/project.ts';
import type { Backend } from '../sandbox/backend.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Logs } from '../services/logs.ts';
import type { Services } from '../services/services.ts';
import type { Home } from '../store/home.ts';
import type { ProjectStore } from '../store/projects.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { NewSession, SessionCreator } from './create.ts';

/** A first compile of a Rust or Rails app takes minutes. */
const LISTEN_TIMEOUT_MS = 5 * 60_000;
const LOOK_EVERY_MS = 100;
const KEPT_LOG_LINES = 30;

export type OfflineProgress =
  | { kind: 'stage'; stage: 'fetch' | 'prove' }
  | { kind: 'output'; text: string }
  /** What was seen to work with no network. */
  | { kind: 'done'; proved: string[] };

type Request = Pick<NewSession, 'folder' | 'approval' | 'yes' | 'overrides'>;

interface Needs {
  home: Home;
  projects: ProjectStore;
  sessions: SessionStore;
  sandboxes: Sandboxes;
  backend: Backend;
  events: Events;
  services: Services;
  logs: Logs;
  creator: SessionCreator;
  deletion: Deletion;
}

/** Prepare for offline. */
export class OfflinePreparer {
  constructor(private readonly needs: Needs) {}

  /** Fetches and keeps all that a project needs, then proves that with a session that never has a network. */
  async *prepare(request: Request, signal = new AbortController().signal): AsyncGenerator<OfflineProgress> {
    const progress = new PassThrough({ objectMode: true });
    const outcome = this.#fetchAndProve(request, (each) => progress.write(each), signal).finally(() =>
      progress.end(),
    );
    outcome.catch(() => {});
    yield* progress.iterator({ destroyOnReturn: false });
    yield { kind: 'done', proved: await outcome };
  }

  /** Lets go of what a project keeps. Its sessions still hold what they use. */
  async forget(folder: string): Promise<void> {
    await this.#keep(await resolveProject(this.needs.home, folder).catch(() => folder), null);
  }

  async #fetchAndProve(request: Request, tell: (progress: OfflineProgress) => void, signal: AbortSignal) {
    const found = await inspectProject(this.needs.home, this.needs.projects, request.folder);
    if (!request.approval && !request.yes && found.unapproved.length > 0) {
      throw new BerthError('conflict', "The project's settings need your approval.", {
        fix: 'Pass --yes to approve them.',
      });
    }

    /** Runs `use` on a ready session, which is deleted afterwards. */
    const withSession = async <T>(
      name: string,
      network: 'none' | undefined,
      use: (id: string) => Promise<T>,
    ) => {
      signal.throwIfAborted();
      const { id } = await this.needs.creator.create({
        ...request,
        name,
        overrides: { ...request.overrides, network },
      });
      const sandbox = this.needs.sandboxes.of(id);
      const show = (from: string, text: string) => from === id && tell({ kind: 'output', text });
      const cancel = () => sandbox.cancel();
      this.needs.events.on('setupOutput', show);
      signal.addEventListener('abort', cancel);
      try {
        using _ = sandbox.holds.take('job');
        signal.throwIfAborted();
        await sandbox.settled();
        signal.throwIfAborted();
        const { state } = sandbox;
        if (state.kind === 'failed')
          throw new BerthError(state.problem.code, state.problem.message, state.problem);
        return await use(id);
      } finally {
        this.needs.events.off('setupOutput', show);
        signal.removeEventListener('abort', cancel);
        if (this.needs.sessions.has(id))
          await this.needs.deletion.remove(id, true).catch(logged(`Removing ${id}`));
      }
    };

    tell({ kind: 'stage', stage: 'fetch' });
    await withSession('Fetching for offline', undefined, (id) =>
      this.#keep(found.project, this.needs.sessions.get(id).environment),
    );
    tell({ kind: 'stage', stage: 'prove' });
    return withSession('Trying with no network', 'none', (id) => this.#prove(id, signal)).catch((error) => {
      const { code, message, detail } = problemOf(error);
      if (code === 'cancelled' || code === 'sandbox-limit') throw error;
      throw new BerthError('setup', `The project does not start with no network. ${message}`, {
        fix: 'What was fetched is kept. Move what still needs the network into setup, and try again.',
        detail,
      });
    });
  }

  async #prove(id: string, signal: AbortSignal): Promise<string[]> {
    const { handle, troubles } = this.needs.sandboxes.of(id);
    const failure = async (source: string, message: string) => {
      this.needs.logs.flush(id);
      const lines = await this.needs.logs.read(id, { source, lines: KEPT_LOG_LINES });
      return new BerthError('setup', message, { detail: lines.map(({ text }) => text).join('\n') });
    };
    const { companions, migrate, services } = this.needs.sessions.get(id).settings;
    const proved = ['The sandbox starts.'];
    const [trouble] = troubles.all;
    if (trouble) throw await failure(trouble.source, trouble.message);
    proved.push(
      ...Object.entries(companions).map(
        ([name, { port }]) => `${name} ${port ? `answers on port ${port}` : 'starts'}.`,
      ),
    );
    if (migrate) proved.push('The migrate command succeeds.');

    const deadline = AbortSignal.timeout(LISTEN_TIMEOUT_MS);
    for (const [name, { port }] of Object.entries(services)) {
      while (port) {
        const connection = await handle.connect(port);
        connection?.destroy();
        if (connection) break;
        const state = this.needs.services.list(id).find((each) => each.name === name)?.state;
        if (state?.kind === 'exited' && state.code !== 0)
          throw await failure(name, `The service ${name} ended with exit code ${state.code}.`);
        if (deadline.aborted)
          throw await failure(name, `The service ${name} does not listen on port ${port}.`);
        await delay(LOOK_EVERY_MS, null, { signal });
      }
      if (port) proved.push(`${name} listens on port ${port}.`);
    }
    return proved;
  }

  async #keep(project: string, environment: Environment | null): Promise<void> {
    const { backend, events } = this.needs;
    await backend.environments.keepForProject(project, environment);
    events.emit('storageChanged');
  }
}
