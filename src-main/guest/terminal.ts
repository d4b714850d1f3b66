import { writeFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { WORKSPACE } from '../protocol/layout.ts';
import { processesOf, readProc, signalProcess } from './jobs.ts';
import type { Handlers } from './operation.ts';
import { withSearchPath } from './searchPath.ts';

/** How long a closed terminal's programs have, after the hang-up, to save what they want. */
const HANG_UP_MS = 300;

export const shellQuote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

const SAMPLE_MS = 2000;
/** Per sample: 5% of a core, or a slow download. An idle dev server and `top` stay far below both. */
const BUSY_TICKS = 10;
const BUSY_BYTES = 64 * 1024;

export interface Effort {
  ticks: number;
  bytes: number;
}

/** Whether processes, by id, did real work between two samples. */
export function isBusy(before: Map<number, Effort>, now: Map<number, Effort>): boolean {
  const total = (of: keyof Effort) =>
    [...now].reduce((sum, [pid, effort]) => sum + effort[of] - (before.get(pid)?.[of] ?? 0), 0);
  return total('ticks') >= BUSY_TICKS || total('bytes') >= BUSY_BYTES;
}

function sampleTerminals(): Map<number, Effort> {
  return new Map(
    processesOf((job) => job.startsWith('terminal-')).map(({ pid, ticks }) => {
      return [pid, { ticks, bytes: Number(/^wchar: (\d+)/m.exec(readProc(`${pid}/io`))?.[1] ?? 0) }];
    }),
  );
}

export const terminalHandlers = {
  async 'terminal.watchBusy'(_, io) {
    for (let before = sampleTerminals(); ; ) {
      await delay(SAMPLE_MS, null, { signal: io.signal });
      const now = sampleTerminals();
      if (isBusy(before, now)) await io.emit(null);
      before = now;
    }
  },

  async 'terminal.prepare'({ script, env }) {
    const lines = [
      'rm -f "$0"',
      ...Object.entries(withSearchPath(WORKSPACE, env)).map(
        ([name, value]) => `export ${shellQuote(`${name}=${value}`)}`,
      ),
      `cd ${WORKSPACE}`,
      'export SHELL="$(command -v bash || command -v sh)"',
      'exec "$SHELL"',
    ];
    await writeFile(script, `${lines.join('\n')}\n`, { mode: 0o600, flag: 'wx' });
  },

  async 'terminal.end'({ job }) {
    const find = () => processesOf((each) => each === job);
    const first = find();
    for (const { pid } of first) signalProcess(pid, 'SIGHUP');
    await delay(HANG_UP_MS);
    for (const { pid } of [...first, ...find()]) signalProcess(pid, 'SIGKILL');
  },
} satisfies Partial<Handlers>;
