import type { Duplex } from 'node:stream';
import { refused } from './client.ts';
import type { Podman } from './engine.ts';

/**
 * Podman's API has no way to turn the detach keys off: with none given it uses Ctrl-P, and holds
 * back any read that is just that byte. So they are set to the rarest key, in a sequence nobody types.
 */
const DETACH_KEYS = 'ctrl-^,ctrl-@,ctrl-],ctrl-_,ctrl-^,ctrl-@';

/** Starts a command and gives its input, and its output in Docker's frames. */
export async function execStream(
  { docker }: Podman,
  container: string,
  argv: string[],
  env: string[],
): Promise<Duplex> {
  try {
    const exec = await docker.getContainer(container).exec({
      Cmd: argv,
      Env: env,
      AttachStdin: true,
      AttachStdout: true,
      AttachStderr: true,
      DetachKeys: DETACH_KEYS,
    });
    return await exec.start({ hijack: true, stdin: true });
  } catch (error) {
    return refused(error);
  }
}

/** The command that runs `argv` in a container, on a terminal. */
export function terminalCommand(
  { program, endpoint }: Podman,
  container: string,
  argv: string[],
  env: string[],
) {
  const keys = endpoint.cliOptions.length === 0 ? '' : DETACH_KEYS;
  const options = ['-it', `--detach-keys=${keys}`, ...env.map((each) => `--env=${each}`)];
  return { file: program, args: [...endpoint.cliOptions, 'exec', ...options, container, ...argv] };
}
