import type { Pty, TerminalSize } from '../../sandbox/machine.ts';
import type { Podman } from './engine/engine.ts';
import { terminalCommand } from './engine/exec.ts';

/** Runs `podman exec -it` on a pseudo-terminal of this computer. */
export async function openPty(
  podman: Podman,
  container: string,
  argv: string[],
  env: string[],
  size: TerminalSize,
): Promise<Pty> {
  // Loaded on first use, since it would slow every start.
  const { spawn } = await import('node-pty');
  const { file, args } = terminalCommand(podman, container, argv, env);
  return spawn(file, args, { ...size, name: 'xterm-256color' });
}
