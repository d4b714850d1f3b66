import { connectApi, quitRunning } from '../api/client.ts';
import { BerthError } from '../common/errors.ts';
import { hostOrAttach } from '../hosting.ts';
import type { Address } from '../store/address.ts';
import { openHome } from '../store/home.ts';
import { note } from './output.ts';

/** Runs Berth without a window until it is told to quit. `ready` gets the address as soon as it answers. */
export async function serve(
  options: { port?: number; background?: boolean },
  ready: (address: Address) => void,
) {
  const home = openHome();
  const host = options.background ? 'background' : 'serve';
  const { address, core } = await hostOrAttach(home, async () =>
    (await import('../core.ts')).startCore(home, host, options),
  );
  if (core) {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, core.quit);
    ready(address);
    return core.ended;
  }

  if (options.port && options.port !== address.port) {
    throw new BerthError('conflict', `Berth is already running, on port ${address.port}.`, {
      fix: 'Leave out --port, or run `berth quit` first.',
    });
  }
  ready(address);
  if (options.background) return;
  note(`Berth is already running (process ${address.pid}); this is its address.`);
  using client = connectApi(address);
  let quitting: Promise<void> | undefined;
  if (address.host === 'background') {
    // Nobody else would stop it, and quitting leaves no sandbox running.
    for (const signal of ['SIGINT', 'SIGTERM'])
      process.once(signal, () => (quitting = quitRunning(home, address)));
  }
  await client.closed;
  await quitting;
}
