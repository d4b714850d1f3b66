import { spawn } from 'node:child_process';
import { addAbortListener } from 'node:events';
import { open, rm } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { BerthError } from '../../../common/errors.ts';
import { logged } from '../../../common/log.ts';
import { runProgram } from '../../../common/process.ts';
import type { Home } from '../../../store/home.ts';
import { answers } from './client.ts';
import type { Endpoint } from './endpoint.ts';

/** Berth's event stream keeps the service busy. Should Berth be killed, the service ends this much later. */
const SERVICE_IDLE_SECONDS = 30;
const START_TIMEOUT_MS = 120_000;
const START_POLL_MS = 15;

/** The Linux engine: the system's API socket if it answers, else a service of Berth's own. */
export async function localService(podman: string, home: Home, signal: AbortSignal): Promise<Endpoint> {
  const socketPath = path.join(home.runtime, `${home.id}.sock`);
  const own = { api: { socketPath }, cliOptions: [] };
  if (await answers(own, signal)) return own;

  const info = await runProgram(podman, ['info', '--format', '{{.Host.RemoteSocket.Path}}']);
  if (info.code !== 0) throw broken('Podman is installed but does not work.', info.stderr);
  const system = {
    api: {
      socketPath: info.stdout
        .toString()
        .trim()
        .replace(/^unix:\/\//, ''),
    },
    cliOptions: [],
  };
  if (await answers(system, signal)) return system;

  await rm(socketPath, { force: true });
  const args = ['system', 'service', `--time=${SERVICE_IDLE_SECONDS}`, `unix://${socketPath}`];
  // Not a pipe: should Berth be killed, the service would die at its next write, under the next Berth's feet.
  const logFile = `${socketPath}.log`;
  await using output = await open(logFile, 'w+');
  await rm(logFile);
  // Its own process group: Ctrl-C must reach Berth alone, which needs the service to stop the sandboxes.
  const service = spawn(podman, args, { cwd: '/', detached: true, stdio: ['ignore', 'ignore', output.fd] });
  service.on('error', logged("Starting Podman's API service")).unref();
  const stop = () => void service.kill();
  using _ = addAbortListener(signal, stop);
  for (
    const deadline = performance.now() + START_TIMEOUT_MS;
    !(await answers(own, signal));
    await delay(START_POLL_MS)
  ) {
    if (service.exitCode === null && !service.signalCode && performance.now() < deadline) continue;
    stop();
    const { buffer, bytesRead } = await output.read({ position: 0 });
    throw broken("Podman's API service does not start.", buffer.toString('utf8', 0, bytesRead).trim());
  }
  return { ...own, stop };
}

function broken(message: string, detail: string): BerthError {
  const fix = /subuid|subgid|newuidmap/.test(detail)
    ? 'Install the uidmap package and give your user a range in /etc/subuid and /etc/subgid, then run `podman system migrate`.'
    : 'Run `podman info` in a terminal and mend what it reports.';
  return new BerthError('engine', message, { fix, detail });
}
