import path from 'node:path';
import { serveApi } from './api/server.ts';
import { log, logged, logTo } from './common/log.ts';
import { isUp } from './model/sandboxState.ts';
import { type Address, publishAddress, withdrawAddress } from './store/address.ts';
import type { Home } from './store/home.ts';
import { takeLease } from './store/lease.ts';
import type { Vault } from './store/vault.ts';
import { assemble } from './wiring.ts';

/** How long a background Berth stays with no client, no share link and no sandbox up. */
const BACKGROUND_IDLE_MS = 60_000;

export interface Core {
  address: Address;
  /** Stops every sandbox and gives up the lease. */
  quit(): Promise<void>;
  /** Resolves when it has quit, whoever asked. */
  ended: Promise<void>;
}

/** Runs Berth in this process. Gives `null` if another process holds the data folder. */
export async function startCore(
  home: Home,
  host: Address['host'],
  { port, vault }: { port?: number; vault?: Vault } = {},
): Promise<Core | null> {
  await using starting = new AsyncDisposableStack();
  if (!starting.use(takeLease(home))) return null;
  // Last but for the lease, so that `berth quit` returns only when every sandbox has stopped.
  starting.defer(() => withdrawAddress(home));
  logTo(path.join(home.data, 'berth.log'));
  const survive = (error: unknown) => log('Unexpected failure', error instanceof Error ? error.stack : error);
  // One request's failure must not take every session down with it.
  process.on('unhandledRejection', survive).on('uncaughtException', survive);

  const { promise: ended, resolve: end } = Promise.withResolvers<void>();
  let stack = starting;
  const quit = () => {
    if (!stack.disposed) void stack.disposeAsync().catch(logged('Quitting')).then(end);
    return ended;
  };

  const { served, sessions, sandboxes, shares, deletion } = assemble(home, starting, vault);
  const api = starting.use(await serveApi(served, { port, quit }));
  const address = { port: api.port, token: api.token, pid: process.pid, host };
  await publishAddress(home, address);

  void deletion.finishInterrupted().catch(logged('Starting up'));

  starting.use(deletion.expireDeleted());

  if (host === 'background') {
    const idle = setTimeout(() => {
      if (api.clients() === 0 && !shares.any && !sessions.all().some(({ state }) => isUp(state))) void quit();
      else idle.refresh();
    }, BACKGROUND_IDLE_MS);
    starting.defer(() => clearTimeout(idle));
  }
  starting.defer(() => sandboxes.cancelJobs());
  stack = starting.move();
  return { address, quit, ended };
}
