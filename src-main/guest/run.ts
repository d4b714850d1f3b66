import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { BerthError, errnoOf } from '../common/errors.ts';
import { Channel } from '../protocol/frames.ts';
import { JOB_VARIABLE, WAITS_VARIABLE, WORKSPACE } from '../protocol/layout.ts';
import type { Command } from '../protocol/operations/processes.ts';
import { untilAnswers } from './companions.ts';
import { endJobs, imageEnvironment, signalProcess } from './jobs.ts';
import type { Handlers, Io } from './operation.ts';
import { withSearchPath } from './searchPath.ts';

/** A process left in the background keeps the pipes open, so output is awaited only this long after the exit. */
const LAST_OUTPUT_MS = 100;
/** How long a cancelled command has between SIGTERM and SIGKILL. */
const GRACE_MS = 1000;

/** Holds a service back until the ports of its `waitFor` answer. */
async function waitForPorts(env: Command['env'], io: Io): Promise<void> {
  if (!env?.BERTH_SERVICE || !env[WAITS_VARIABLE]) return;
  const waits = new Map<string, number[]>(Object.entries(JSON.parse(env[WAITS_VARIABLE])));
  for (const port of waits.get(env.BERTH_SERVICE) ?? []) {
    await io.write(Buffer.from(`Waiting for port ${port}…\n`));
    await untilAnswers({ port }, io.signal);
  }
}

async function run(
  { argv: [file = '', ...args], cwd = '.', env }: Command,
  io: Io,
): Promise<{ code: number }> {
  const folder = path.resolve(WORKSPACE, cwd);
  if (!existsSync(folder)) throw new BerthError('not-found', `There is no folder "${cwd}" in the workspace.`);
  await waitForPorts(env, io);
  io.signal.throwIfAborted();
  const job = `command-${randomUUID()}`;
  const child = spawn(file, args, {
    cwd: folder,
    env: { ...imageEnvironment(), ...withSearchPath(folder, env), PWD: folder, [JOB_VARIABLE]: job },
    detached: true,
  });
  try {
    await once(child, 'spawn');
  } catch (error) {
    // The exit codes and words of a shell.
    const missing = errnoOf(error) === 'ENOENT';
    await io.write(
      Buffer.from(`${file}: ${missing ? 'command not found' : 'cannot be run'}\n`),
      Channel.stderr,
    );
    return { code: missing ? 127 : 126 };
  }

  const end = (signal: NodeJS.Signals) => {
    endJobs((each) => each === job, signal);
    if (child.pid) signalProcess(-child.pid, signal);
  };
  const cancel = () => {
    end('SIGTERM');
    setTimeout(end, GRACE_MS, 'SIGKILL');
  };
  if (io.signal.aborted) cancel();
  else io.signal.addEventListener('abort', cancel);

  let phase: 'running' | 'draining' | 'done' = 'running';
  const forward = (source: Readable, channel: number) =>
    source.on('data', (chunk: Buffer) => {
      if (phase === 'done') return;
      if (phase === 'running') source.pause();
      void io.write(chunk, channel).then(() => source.resume());
    });
  forward(child.stdout, Channel.data);
  forward(child.stderr, Channel.stderr);
  // A command need not read its input.
  pipeline(io.body, child.stdin).catch(() => {});

  const closed = once(child, 'close');
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  phase = 'draining';
  child.stdout.resume();
  child.stderr.resume();
  await Promise.race([closed, delay(LAST_OUTPUT_MS).then(() => nextTurn())]);
  phase = 'done';
  io.signal.removeEventListener('abort', cancel);
  return { code: code ?? 128 + constants.signals[signal] };
}

export const runHandlers = { run } satisfies Partial<Handlers>;
