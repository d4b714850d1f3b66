import { once } from 'node:events';
import type { Command } from 'commander';
import { fromProblem, openSocket } from '../../api/client.ts';
import type { ExecOutcome } from '../../api/sockets/exec.ts';
import { BerthError } from '../../common/errors.ts';
import { attach } from '../attach.ts';
import { EXIT, fail } from '../output.ts';

async function exec(id: string, argv: string[]): Promise<number> {
  const socket = openSocket(await attach(), '/api/exec', { id });
  const outcome = new Promise<ExecOutcome>((resolve, reject) => {
    socket.on('error', reject);
    socket.on('close', () => reject(new BerthError('failed', 'The connection to Berth was lost.')));
    socket.on('message', (data: Buffer, isBinary) => {
      if (!isBinary) return resolve(JSON.parse(data.toString()));
      const stream = data[0] === 1 ? process.stdout : process.stderr;
      if (stream.write(data.subarray(1)) || socket.isPaused) return;
      socket.pause();
      stream.once('drain', () => socket.resume());
    });
  });
  const sendInput = async () => {
    await once(socket, 'open');
    socket.send(JSON.stringify(argv));
    for await (const chunk of process.stdin) await new Promise((sent) => socket.send(chunk, sent));
    socket.send(Buffer.alloc(0));
  };
  // The outcome tells of any failure, and the command may end before its input does.
  sendInput().catch(() => {});
  const result = await outcome;
  if ('problem' in result) throw fromProblem(result.problem);
  return result.code;
}

export function addExecCommand(program: Command): void {
  program
    .command('exec')
    .description("run a command in a session; exits with its code, or 125 for Berth's own failure")
    .usage('<id> -- <command...>')
    .argument('<id>')
    .argument('<command...>')
    .action(async (id: string, argv: string[]) => {
      try {
        process.exitCode = await exec(id, argv);
      } catch (error) {
        fail(error);
        process.exitCode = EXIT.execFailure;
      }
    });
}
