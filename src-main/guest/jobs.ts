import { readdirSync, readFileSync } from 'node:fs';
import { JOB_VARIABLE } from '../protocol/layout.ts';

export interface Process {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** The process group in the foreground of its terminal. */
  foreground: number;
  name: string;
  /** Clock ticks spent running, its ended children's included. */
  ticks: number;
  job: string | undefined;
}

/** A file under /proc, or '' if its process has ended or belongs to another user. */
export function readProc(file: string): string {
  try {
    return readFileSync(`/proc/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export function listProcesses(): Process[] {
  return readdirSync('/proc').flatMap((entry) => {
    const stat = /^\d+$/.test(entry) ? /^\d+ \((.*)\) (.*)$/s.exec(readProc(`${entry}/stat`)) : null;
    if (!stat) return [];
    const fields = (stat[2] ?? '').split(' ').map(Number);
    const [, parent = 0, group = 0, session = 0, , foreground = 0] = fields;
    const ticks = fields.slice(11, 15).reduce((sum, each) => sum + each, 0);
    const mark = readProc(`${entry}/environ`)
      .split('\0')
      .find((each) => each.startsWith(`${JOB_VARIABLE}=`));
    const job = mark?.slice(JOB_VARIABLE.length + 1);
    return [{ pid: Number(entry), parent, group, session, foreground, name: stat[1] ?? '', ticks, job }];
  });
}

/** The marked processes, and those that share a session with one, since a process can drop the mark. */
export function processesOf(matches: (job: string) => boolean, all = listProcesses()): Process[] {
  const sessions = new Set(all.filter(({ job }) => job && matches(job)).map(({ session }) => session));
  return all.filter(({ pid, session }) => pid !== process.pid && sessions.has(session));
}

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

export function endJobs(matches: (job: string) => boolean, signal: NodeJS.Signals = 'SIGKILL'): void {
  for (const { pid } of processesOf(matches)) signalProcess(pid, signal);
}

/** The image's environment. The guest's own differs, so that no NODE_OPTIONS can break it. */
export function imageEnvironment(): Record<string, string> {
  const entries = readProc('1/environ').split('\0').filter(Boolean);
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}
