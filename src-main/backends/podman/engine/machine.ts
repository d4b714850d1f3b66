import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { BerthError } from '../../../common/errors.ts';
import { runProgram } from '../../../common/process.ts';
import { answers } from './client.ts';
import type { Endpoint } from './endpoint.ts';

const located = z.object({ Path: z.string() }).nullish();
export const machineList = z.array(
  z.object({
    Name: z.string(),
    Default: z.boolean().optional(),
    Running: z.boolean(),
    Starting: z.boolean().optional(),
  }),
);
const machineDetails = z.tuple([
  z.object({
    Name: z.string(),
    Rootful: z.boolean().optional(),
    ConnectionInfo: z.object({ PodmanSocket: located, PodmanPipe: located }),
  }),
]);

/** Another program, such as Podman Desktop at login, gets this long to finish starting the machine. */
const STARTING_TIMEOUT_MS = 120_000;
const STARTING_POLL_MS = 500;

async function machineCommand(podman: string, ...args: string[]): Promise<string> {
  const result = await runProgram(podman, ['machine', ...args]);
  if (result.code === 0) return result.stdout.toString();
  throw new BerthError('engine', `\`podman machine ${args[0]}\` failed.`, {
    fix: 'Run `podman machine start` in a terminal and mend what it reports.',
    detail: result.stderr,
  });
}

async function chooseMachine(podman: string) {
  const machines = machineList.parse(JSON.parse(await machineCommand(podman, 'list', '--format', 'json')));
  const chosen =
    machines.find((each) => each.Running || each.Starting) ??
    machines.find((each) => each.Default) ??
    machines[0];
  if (chosen) return { ...chosen, Name: chosen.Name.replace(/\*$/, '') };
  throw new BerthError('engine', 'Podman has no machine to run containers in.', {
    fix: 'Let Berth create one, in its window or with `berth machine`.',
  });
}

async function endpointOf(podman: string, name: string, platform: NodeJS.Platform): Promise<Endpoint | null> {
  const details = JSON.parse(await machineCommand(podman, 'inspect', name));
  const [{ ConnectionInfo, Rootful }] = machineDetails.parse(details);
  const socketPath = (platform === 'win32' ? ConnectionInfo.PodmanPipe : ConnectionInfo.PodmanSocket)?.Path;
  if (!socketPath) return null;
  return { api: { socketPath }, cliOptions: ['--connection', Rootful ? `${name}-root` : name] };
}

/** The macOS and Windows engine, which lives in a virtual machine. Starts that if it is down. */
export async function machineEndpoint(
  podman: string,
  platform: NodeJS.Platform,
  signal: AbortSignal,
): Promise<Endpoint> {
  let machine = await chooseMachine(podman);
  const deadline = performance.now() + STARTING_TIMEOUT_MS;
  while (machine.Starting && performance.now() < deadline) {
    // A start that was killed leaves the mark behind, on a machine that may work.
    const early = await endpointOf(podman, machine.Name, platform);
    if (early && (await answers(early, signal))) return early;
    await delay(STARTING_POLL_MS, undefined, { signal });
    machine = await chooseMachine(podman);
  }
  if (!machine.Running) {
    await machineCommand(podman, 'start', machine.Name).catch(async (error) => {
      // Another program's start came first, and this one waited for it.
      if (!(await chooseMachine(podman)).Running) throw error;
    });
  }
  const endpoint = await endpointOf(podman, machine.Name, platform);
  if (endpoint) return endpoint;
  throw new BerthError('engine', `The Podman machine "${machine.Name}" has no API socket.`, {
    fix: 'Restart it with `podman machine stop` and `podman machine start`.',
  });
}
