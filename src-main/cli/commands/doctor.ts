import type { Command } from 'commander';
import { openHome } from '../../store/home.ts';
import { describeProblem, EXIT, print } from '../output.ts';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check that Podman can do all that a session needs')
    .option('--fix', 'build the default image if it is missing')
    .action(async ({ fix }: { fix?: boolean }) => {
      const [{ Engine }, { diagnose }] = await Promise.all([
        import('../../engine/engine.ts'),
        import('../../sandbox/doctor.ts'),
      ]);
      const home = openHome();
      // A service of its own, so that ending it does not disturb a running Berth.
      await using engine = new Engine({ ...home, id: `${home.id}-${process.pid}` });
      const cancel = new AbortController();
      let connected = false;
      // Once there may be a container, the check under way ends first, so that all is removed.
      for (const signal of ['SIGINT', 'SIGTERM']) {
        process.on(signal, () => {
          cancel.abort();
          if (!connected) void engine[Symbol.asyncDispose]();
        });
      }
      const progress = { signal: cancel.signal, output: (text: string) => void process.stderr.write(text) };
      for await (const check of diagnose(() => engine.connect(), fix ? progress : undefined)) {
        connected = true;
        cancel.signal.throwIfAborted();
        if ('found' in check) print(`ok      ${check.name}: ${check.found}`);
        else {
          print(`failed  ${check.name}: ${describeProblem(check.problem).replaceAll('\n', '\n        ')}`);
          process.exitCode = EXIT.failure;
        }
      }
    });
}
