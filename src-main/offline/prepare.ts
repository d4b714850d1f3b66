import { PassThrough } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { BerthError, problemOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { removeResources } from '../sandbox/reconcile.ts';
import { createSession, type NewSession } from '../sessions/create.ts';
import { inspectProject, resolveProject } from '../sessions/project.ts';
import { removeSession } from '../sessions/remove.ts';
import type { Resource } from '../store/claims.ts';
import type { Workbench } from '../workbench.ts';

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

/** Fetches and keeps all that a project needs, then proves that with a session that never has a network. */
export async function* prepareOffline(
  bench: Workbench,
  request: Request,
  signal = new AbortController().signal,
): AsyncGenerator<OfflineProgress> {
  const progress = new PassThrough({ objectMode: true });
  const outcome = prepare(bench, request, (each) => progress.write(each), signal).finally(() =>
    progress.end(),
  );
  outcome.catch(() => {});
  yield* progress.iterator({ destroyOnReturn: false });
  yield { kind: 'done', proved: await outcome };
}

async function prepare(
  bench: Workbench,
  request: Request,
  tell: (progress: OfflineProgress) => void,
  signal: AbortSignal,
) {
  const found = await inspectProject(bench.home, bench.projects, request.folder);
  if (!request.approval && !request.yes && found.unapproved.length > 0) {
    throw new BerthError('conflict', "The project's settings need your approval.", {
      fix: 'Pass --yes to approve them.',
    });
  }

  /** Runs `use` on a ready session, which is deleted afterwards. */
  async function withSession<T>(name: string, network: 'none' | undefined, use: (id: string) => Promise<T>) {
    signal.throwIfAborted();
    const { id } = await createSession(bench, {
      ...request,
      name,
      overrides: { ...request.overrides, network },
    });
    const sandbox = bench.sandboxes.of(id);
    const show = (from: string, text: string) => from === id && tell({ kind: 'output', text });
    const cancel = () => sandbox.cancel();
    bench.sandboxes.on('setupOutput', show);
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
      bench.sandboxes.off('setupOutput', show);
      signal.removeEventListener('abort', cancel);
      if (bench.sessions.has(id)) await removeSession(bench, id, true).catch(logged(`Removing ${id}`));
    }
  }

  const sharedBy = (id: string) => bench.sessions.get(id).environment?.shared ?? [];
  tell({ kind: 'stage', stage: 'fetch' });
  await withSession('Fetching for offline', undefined, (id) => keep(bench, found.project, sharedBy(id)));
  tell({ kind: 'stage', stage: 'prove' });
  return withSession('Trying with no network', 'none', (id) => prove(bench, id, signal)).catch((error) => {
    const { code, message, detail } = problemOf(error);
    if (code === 'cancelled' || code === 'sandbox-limit') throw error;
    throw new BerthError('setup', `The project does not start with no network. ${message}`, {
      fix: 'What was fetched is kept. Move what still needs the network into setup, and try again.',
      detail,
    });
  });
}

async function prove(bench: Workbench, id: string, signal: AbortSignal): Promise<string[]> {
  const { handle, troubles } = bench.sandboxes.of(id);
  const failure = async (source: string, message: string) => {
    bench.logs.flush(id);
    const lines = await bench.logs.read(id, { source, lines: KEPT_LOG_LINES });
    return new BerthError('setup', message, { detail: lines.map(({ text }) => text).join('\n') });
  };
  const { companions, migrate, services } = bench.sessions.get(id).settings;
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
      const state = bench.services.list(id).find((each) => each.name === name)?.state;
      if (state?.kind === 'exited' && state.code !== 0)
        throw await failure(name, `The service ${name} ended with exit code ${state.code}.`);
      if (deadline.aborted) throw await failure(name, `The service ${name} does not listen on port ${port}.`);
      await delay(LOOK_EVERY_MS, null, { signal });
    }
    if (port) proved.push(`${name} listens on port ${port}.`);
  }
  return proved;
}

async function keep(
  { claims, sandboxes, changes }: Workbench,
  project: string,
  resources: Resource[] | null,
): Promise<void> {
  await removeResources(await sandboxes.podman(), claims.keep(project, resources));
  changes.announce('storage');
}

/** Lets go of what a project keeps. Its sessions still hold what they use. */
export async function forgetOffline(bench: Workbench, folder: string): Promise<void> {
  await keep(bench, await resolveProject(bench.home, folder).catch(() => folder), null);
}
