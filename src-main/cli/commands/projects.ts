import path from 'node:path';
import type { Command } from 'commander';
import { BerthError } from '../../common/errors.ts';
import { connect } from '../attach.ts';
import { note, parsePort, print } from '../output.ts';
import { confirm, describeProposal, showOutput } from '../prepare.ts';

const STAGES = { fetch: 'Fetching images and dependencies', prove: 'Starting a session with no network' };

export function addProjectCommands(program: Command): void {
  program
    .command('inspect')
    .description('show the settings that a project would run with, and where they come from')
    .argument('<folder>')
    .action(async (folder: string) => {
      using client = await connect();
      print(describeProposal(await client.api.projects.inspect.query({ folder: path.resolve(folder) })));
    });

  program
    .command('online')
    .description('connect an offline session for a while')
    .argument('<id>')
    .option('--minutes <number>', 'for how long', Number, 10)
    .action(async (id: string, { minutes }: { minutes: number }) => {
      using client = await connect();
      await client.api.sandbox.goOnline.mutate({ id, minutes });
    });

  program
    .command('offline')
    .description(
      "fetch and keep a project's images and dependencies, then prove that it starts with no network",
    )
    .argument('<folder>')
    .option('--yes', "approve the project's settings")
    .option('--copy-ignored', 'try it with ignored .env files and small databases')
    .option('--forget', 'let go of what is kept')
    .action(
      async (
        named: string,
        { yes, forget, copyIgnored }: Partial<Record<'yes' | 'forget' | 'copyIgnored', boolean>>,
      ) => {
        using client = await connect();
        const { projects } = client.api;
        const folder = path.resolve(named);
        if (forget) return await projects.forgetOffline.mutate({ folder });
        const found = await projects.inspect.query({ folder });
        const asks = !yes && found.unapproved.length > 0;
        if (asks) note(`The project asks to run with:\n${describeProposal(found)}`);
        const agreed = asks && process.stdin.isTTY && (await confirm('Approve?'));
        const approval = agreed ? { proposed: found.proposed, approved: found.settings } : undefined;
        const copy = found.ignored.flatMap(({ name, suggested }) => (copyIgnored && suggested ? name : []));
        await new Promise<void>((onComplete, onError) => {
          projects.prepareOffline.subscribe(
            { folder, yes, approval, overrides: { copy } },
            {
              onError,
              onComplete,
              onData(progress) {
                if (progress.kind === 'done')
                  print(['Ready for offline. With no network:', ...progress.proved].join('\n  '));
                else showOutput(progress.kind === 'stage' ? `${STAGES[progress.stage]}…` : progress.text);
              },
            },
          );
        });
      },
    );

  program
    .command('claim')
    .description("give a session's port its real number on localhost, as an OAuth callback needs")
    .argument('<id>')
    .argument('<port>', 'the port in the sandbox', parsePort)
    .option('--take', 'even if another session has it')
    .option('--release', 'give it back')
    .action(async (id: string, port: number, { take, release }: { take?: boolean; release?: boolean }) => {
      using client = await connect();
      if (release) return await client.api.sandbox.releasePort.mutate({ id, port });
      await client.api.sandbox.claimPort.mutate({ id, port, take });
      print(`http://localhost:${port}`);
    });

  program
    .command('migrate')
    .description("run a session's migrate command again")
    .argument('<id>')
    .action(async (id: string) => {
      using client = await connect();
      await client.api.sandbox.migrate.mutate({ id });
      const failure = (await client.api.sandbox.troubles.query({ id })).find(
        ({ kind }) => kind === 'migrate',
      );
      if (failure)
        throw new BerthError('failed', failure.message, { fix: `\`berth logs ${id} migrate\` shows why.` });
    });

  program
    .command('machine')
    .description('create the Podman machine that macOS and Windows need')
    .option('--yes', 'do not ask')
    .action(async ({ yes }: { yes?: boolean }) => {
      // Not through the API: set-up runs this, and the desktop app would then join the Berth left in the background.
      const { createMissingMachine, missingMachine } = await import('../../wiring.ts');
      const plan = await missingMachine();
      if (!plan) return note('No Podman machine is missing.');
      const question = `Create a Podman machine with ${plan.description}?`;
      if (!yes && !(await confirm(question))) throw new BerthError('cancelled', 'No machine was created.');
      await createMissingMachine();
    });
}
