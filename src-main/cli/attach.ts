import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { type Client, connectApi, findRunning } from '../api/client.ts';
import { BerthError } from '../common/errors.ts';
import { distFile } from '../common/installation.ts';
import type { Address } from '../store/address.ts';
import { openHome } from '../store/home.ts';

/** The address of the running Berth. If there is none, one is started that ends when it has nothing to do. */
export async function attach(): Promise<Address> {
  const home = openHome();
  const running = await findRunning(home);
  if (running) return running;

  const child = spawn(process.execPath, [distFile('cli.js'), 'serve', '--background'], {
    cwd: home.data,
    env: { ...process.env, BERTH_HOME: home.named },
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  child.unref();
  const said = text(child.stderr);
  const started = await Promise.race([once(child.stdout, 'data').then(() => true), said.then(() => false)]);
  const address = await findRunning(home);
  if (address) return address;
  throw new BerthError(
    'failed',
    started ? 'Berth started but does not answer.' : (await said).trim().replace(/^berth: /, ''),
  );
}

export const connect = async (): Promise<Client> => connectApi(await attach());
