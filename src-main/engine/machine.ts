import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import { runProgram } from '../common/process.ts';
import type { Endpoint } from './endpoint.ts';

const located = z.object({ Path: z.string() }).nullish();
export const machineList = z.array(
  z.object({ Name: z.string(), Default: z.boolean().optional(), Running: z.boolean() }),
);
const machineDetails = z.tuple([
  z.object({
    Name: z.string(),
    Rootful: z.boolean().optional(),
    ConnectionInfo: z.object({ PodmanSocket: located, PodmanPipe: located }),
  }),
]);

/** The macOS and Windows engine, which lives in a virtual machine. Starts that if it is down. */
export async function machineEndpoint(podman: string, platform: NodeJS.Platform): Promise<Endpoint> {
  const machine = async (...args: string[]) => {
    const result = await runProgram(podman, ['machine', ...args]);
    if (result.code === 0) return result.stdout.toString();
    throw new BerthError('engine', `\`podman machine ${args[0]}\` failed.`, {
      fix: 'Run `podman machine start` in a terminal and mend what it reports.',
      detail: result.stderr,
    });
  };

  const machines = machineList.parse(JSON.parse(await machine('list', '--format', 'json')));
  const chosen =
    machines.find((each) => each.Running) ?? machines.find((each) => each.Default) ?? machines[0];
  if (!chosen) {
    throw new BerthError('engine', 'Podman has no machine to run containers in.', {
      fix: 'Let Berth create one, in its window or with `berth machine`.',
    });
  }
  const name = chosen.Name.replace(/\*$/, '');
  if (!chosen.Running) await machine('start', name);

  const [{ ConnectionInfo, Rootful }] = machineDetails.parse(JSON.parse(await machine('inspect', name)));
  const socketPath = (platform === 'win32' ? ConnectionInfo.PodmanPipe : ConnectionInfo.PodmanSocket)?.Path;
  if (!socketPath) {
    throw new BerthError('engine', `The Podman machine "${name}" has no API socket.`, {
      fix: 'Restart it with `podman machine stop` and `podman machine start`.',
    });
  }
  return { api: { socketPath }, cliOptions: ['--connection', Rootful ? `${name}-root` : name] };
}
