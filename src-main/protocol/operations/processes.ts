import { z } from 'zod';
import { nothing, operation, strings } from './define.ts';

const variables = z.record(z.string(), z.string());

const command = z.object({
  argv: strings,
  /** Relative to the workspace. */
  cwd: z.string().optional(),
  env: variables.optional(),
});
export type Command = z.infer<typeof command>;

/** Commands, services and terminals, and what they use up. */
export const PROCESS_OPERATIONS = {
  /** The body is the command's input, and its output comes as data. */
  run: operation({ input: command, result: z.object({ code: z.int().min(0).max(255) }) }),
  /** Returns once no process is left that has `mark` in its environment, or came from one that has. */
  'services.end': operation({ input: z.object({ mark: z.string() }) }),
  /**
   * Writes the script that starts a terminal's shell. The environment goes in a file because every user of
   * the host can read the arguments of the program that opens the terminal.
   */
  'terminal.prepare': operation({ input: z.object({ script: z.string(), env: variables }) }),
  /** Emits for each sample in which a command in some terminal was busy. */
  'terminal.watchBusy': operation({ input: nothing, message: nothing }),
  'terminal.end': operation({ input: z.object({ job: z.string() }) }),
  /** Emits once every other process has stopped. They go on when the host cancels this, or is gone. */
  'processes.suspend': operation({ input: nothing, message: z.literal('suspended') }),
  /** The open files below a folder, each with its process, and the mark of that process's service if it has one. */
  'processes.openFiles': operation({
    input: z.object({ root: z.string(), marks: strings }),
    result: z.array(
      z.object({ pid: z.int().min(2), path: z.string(), writes: z.boolean(), mark: z.string().optional() }),
    ),
  }),
  /** Returns once their files are closed. If they were asked to end, they would first write to them. */
  'processes.kill': operation({ input: z.object({ pids: z.array(z.int()) }) }),
  /** How many processes the kernel has ended for lack of memory since the machine started. */
  'memory.kills': operation({ input: nothing, result: z.int() }),
  'memory.watch': operation({ input: nothing, message: z.int() }),
  /** Reports on the workspace's disk and on the machine's own, but only while one of them is running low. */
  'disk.watch': operation({
    input: nothing,
    message: z.object({
      disk: z.enum(['workspace', 'engine']),
      free: z.number().min(0),
      size: z.number().min(0),
      written: z.number().min(0),
    }),
  }),
};
