import { writeFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { processesOf, signalProcess } from './jobs.ts';
import { WORKSPACE } from './layout.ts';

/** How long a closed terminal's programs have, after the hang-up, to save what they want. */
const HANG_UP_MS = 300;

export const shellQuote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

export const terminalOps = {
  /**
   * Writes the script that starts a terminal's shell. The environment travels this way because
   * every user of the host can read the arguments of `podman exec`.
   */
  async 'terminal.prepare'({ script, env }: { script: string; env: Record<string, string> }) {
    const lines = [
      'rm -f "$0"',
      ...Object.entries(env).map(([name, value]) => `export ${shellQuote(`${name}=${value}`)}`),
      `cd ${WORKSPACE}`,
      'export SHELL="$(command -v bash || command -v sh)"',
      'exec "$SHELL"',
    ];
    await writeFile(script, `${lines.join('\n')}\n`, { mode: 0o600, flag: 'wx' });
  },

  async 'terminal.end'({ job }: { job: string }) {
    const find = () => processesOf((each) => each === job);
    const first = find();
    for (const { pid } of first) signalProcess(pid, 'SIGHUP');
    await delay(HANG_UP_MS);
    for (const { pid } of [...first, ...find()]) signalProcess(pid, 'SIGKILL');
  },
};
