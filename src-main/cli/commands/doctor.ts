import type { Command } from 'commander';
import { openHome } from '../../store/home.ts';
import { describeProblem, EXIT, print } from '../output.ts';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check that Podman can do all that a session needs')
    .option('--fix', 'build the default image if it is missing')
    .action(async ({ fix }: { fix?: boolean }) => {
      const { diagnoseAlone } = await import('../../wiring.ts');
      const cancel = new AbortController();
      for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cancel.abort());
      const progress = { signal: cancel.signal, output: (text: string) => void process.stderr.write(text) };
      for await (const check of diagnoseAlone(openHome(), progress, Boolean(fix))) {
        if ('found' in check) print(`ok      ${check.name}: ${check.found}`);
        else {
          print(`failed  ${check.name}: ${describeProblem(check.problem).replaceAll('\n', '\n        ')}`);
          process.exitCode = EXIT.failure;
        }
      }
    });
}
