import { spawn } from 'node:child_process';
import { addAbortListener } from 'node:events';
import type { Readable } from 'node:stream';
import { OutputTail } from './outputTail.ts';

export interface ProgramOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer | Readable;
  signal?: AbortSignal;
  /** An abort also ends the programs that it has started, such as a filter of git's. */
  endChildren?: boolean;
  /** Gets standard output and error as they come. */
  onOutput?: (text: string) => void;
}

export interface ProgramResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs a program on the host, without a shell. Only a failure to start it, or an abort, rejects. */
export function runProgram(
  file: string,
  args: string[],
  options: ProgramOptions = {},
): Promise<ProgramResult> {
  const { cwd, env, input, signal, onOutput } = options;
  return new Promise((resolve, reject) => {
    // In a group of its own, so that an abort reaches what it has started.
    const detached = Boolean(signal && options.endChildren) && process.platform !== 'win32';
    const child = spawn(file, args, { cwd, env, signal, detached, windowsHide: true });
    if (detached && signal) {
      const ending = addAbortListener(signal, () => endGroup(child.pid));
      child.on('close', () => ending[Symbol.dispose]());
    }
    const stdout: Buffer[] = [];
    const stderr = new OutputTail(KEPT_ERROR_CHARS);
    child.stdout.on('data', (chunk: Buffer) => (onOutput ? onOutput(chunk.toString()) : stdout.push(chunk)));
    child.stderr.on('data', (chunk: Buffer) => {
      const text = stderr.add(chunk);
      onOutput?.(text);
    });
    // A program may exit without reading its input; its exit code tells.
    child.stdin.on('error', () => {});
    if (input === undefined || typeof input === 'string' || Buffer.isBuffer(input)) child.stdin.end(input);
    else input.on('error', reject).pipe(child.stdin);
    child.on('error', reject);
    child.on('close', (code) =>
      resolve({ code: code ?? 1, stdout: Buffer.concat(stdout), stderr: stderr.text.trim() }),
    );
  });
}

const KEPT_ERROR_CHARS = 16_000;

function endGroup(leader: number | undefined): void {
  try {
    // git removes its lock files on this signal.
    if (leader) process.kill(-leader, 'SIGTERM');
  } catch {
    // All of them have ended already.
  }
}
