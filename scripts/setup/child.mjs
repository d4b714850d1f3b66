import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { SetupError } from './report.mjs';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

const exitCodeOf = (signal) => 128 + constants.signals[signal];

function supervise([program, ...args], options) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, options);
    let interruption;
    const forward = (signal) => {
      interruption = signal;
      // A terminal sends Ctrl-C to the child as well, and a second one would cut its clean-up short.
      if (signal !== 'SIGINT' || ![0, 1, 2].some((fd) => isatty(fd))) child.kill(signal);
    };
    const release = () => {
      for (const signal of SIGNALS) process.off(signal, forward);
    };
    for (const signal of SIGNALS) process.on(signal, forward);
    child.once('error', (error) => {
      release();
      reject(new SetupError(`Could not run ${program}: ${error.message}`));
    });
    child.once('exit', (code, signal) => {
      release();
      resolve({ code: code ?? exitCodeOf(signal), interruption });
    });
  });
}

/** Runs a set-up step, away from the command's input and output, and says whether it succeeded. */
export async function runStep(argv, options = {}) {
  const { code, interruption } = await supervise(argv, { stdio: ['ignore', 2, 2], ...options });
  // An interrupted step ends the whole run, even where a failed one would not.
  if (interruption) process.exit(exitCodeOf(interruption));
  return code === 0;
}

/** Runs the command that the user asked for, and returns its exit code. */
export async function runForeground(argv, cwd) {
  const { code } = await supervise(argv, { stdio: 'inherit', cwd });
  return code;
}
