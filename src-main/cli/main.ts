import { Command, CommanderError } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { errnoOf } from '../common/errors.ts';
import { exitProcess } from '../common/garbage.ts';
import { prepareProgramLookup } from '../common/platform.ts';
import { addAgentCommands } from './commands/agent.ts';
import { addAppCommands } from './commands/app.ts';
import { addCheckpointCommands } from './commands/checkpoints.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addExecCommand } from './commands/exec.ts';
import { addFileCommands } from './commands/files.ts';
import { addNewCommands } from './commands/new.ts';
import { addPreviewCommands } from './commands/preview.ts';
import { addSessionCommands } from './commands/sessions.ts';
import { addShareCommand } from './commands/share.ts';
import { EXIT, fail } from './output.ts';

prepareProgramLookup();

const program = new Command('berth')
  .description('Run coding sessions in local Podman sandboxes.')
  .version(packageJson.version)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for the usage.')
  .exitOverride()
  .addHelpText(
    'after',
    `
Exit codes: 1 failure, 2 usage, 3 conflict (lifecycle, stale save, limit).
Environment: BERTH_HOME (data folder), BERTH_IMAGE (default image), BERTH_MODEL_URL, BERTH_MODEL,
and Podman's own CONTAINER_HOST.`,
  );

addAppCommands(program);
addDoctorCommand(program);
addNewCommands(program);
addSessionCommands(program);
addExecCommand(program);
addFileCommands(program);
addPreviewCommands(program);
addAgentCommands(program);
addShareCommand(program);
addCheckpointCommands(program);

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    // `berth cat … | head` closes the pipe early, which is no failure.
    if (errnoOf(error) === 'EPIPE') exitProcess();
    if (stream === process.stdout) fail(error);
    exitProcess(EXIT.failure);
  });
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else fail(error);
}
// Nothing is left to do once the output is written, though a socket may still be closing.
// After a failed write the handler above ends it.
process.stdout.write('', (error) => error || process.stderr.write('', () => exitProcess()));
