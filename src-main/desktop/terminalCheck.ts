import { createRequire } from 'node:module';
import { distFile } from '../common/installation.ts';

/**
 * For `--check-terminal`: gives what a shell prints on a PTY. It shows that a packaged app has node-pty's native parts
 * and can run them, on a computer with no Podman.
 */
export function checkTerminal(): Promise<string> {
  const pty: typeof import('node-pty') = createRequire(distFile('desktop.cjs'))('node-pty');
  const shell =
    process.platform === 'win32'
      ? pty.spawn(process.env.ComSpec ?? 'cmd.exe', [], {})
      : pty.spawn('/bin/sh', [], {});
  let shown = '';
  shell.onData((text) => (shown += text));
  // The answer is not in what is typed, so an echo alone does not pass.
  shell.write(process.platform === 'win32' ? 'set /a 6*7001 & exit\r' : 'echo $((6*7001)); exit\r');
  return new Promise((resolve) => shell.onExit(() => resolve(shown)));
}
