import path from 'node:path';
import { type Command, Option } from 'commander';
import { BerthError } from '../../common/errors.ts';
import { notReady } from '../../model/sandboxState.ts';
import { requireActive } from '../../model/session.ts';
import type { NetworkMode } from '../../model/settings.ts';
import { connect } from '../attach.ts';
import { note, parsePort, print } from '../output.ts';
import { confirm, describeProposal, untilReady } from '../prepare.ts';
import { addProjectCommands } from './projects.ts';

interface NewOptions {
  name?: string;
  inPlace?: boolean;
  base?: string;
  image?: string;
  port?: number[];
  network?: NetworkMode;
  yes?: boolean;
  copyIgnored?: boolean;
  copy?: string[];
  decrypt?: boolean;
}

export function addNewCommands(program: Command): void {
  addProjectCommands(program);
  program
    .command('new')
    .description('start a session, wait until it is ready, and print its id')
    .argument('<folder>', 'the project')
    .option('--name <name>', "the session's name")
    .option('--in-place', 'work in the folder itself, not in a private clone')
    .option('--base <branch>', 'the branch that a private clone starts from')
    .option('--image <image>', 'the image to run in')
    .option('--port <number>', 'expose a port; can be repeated', (text, ports: number[] = []) => [
      ...ports,
      parsePort(text),
    ])
    .addOption(new Option('--network <mode>', 'the network mode').choices(['offline', 'online', 'none']))
    .option('--copy-ignored', 'bring ignored .env files and small databases into a private clone')
    .option(
      '--copy <file>',
      'bring an ignored file into a private clone, or show a hidden one in place; can be repeated',
      (file, files: string[] = []) => [...files, file],
    )
    .option('--decrypt', 'give a private clone the plain text of encrypted files')
    .option('--yes', "approve the project's settings")
    .action(
      async (
        folder: string,
        { name, inPlace, base, image, port, network, yes, copyIgnored, copy = [], decrypt }: NewOptions,
      ) => {
        using client = await connect();
        const { api } = client;
        const project = { folder: path.resolve(folder) };
        let inspected: ReturnType<typeof api.projects.inspect.query> | undefined;
        const inspect = () => (inspected ??= api.projects.inspect.query(project));
        const offered = async () => {
          const { ignored, settings } = await inspect();
          return ignored.flatMap((each) =>
            each.suggested && !inPlace && ![...settings.copy, ...copy].includes(each.name) ? each.name : [],
          );
        };
        const asks =
          !copyIgnored &&
          !yes &&
          process.stdin.isTTY &&
          !(await inspect()).known &&
          (await offered()).length > 0;
        const copies =
          copyIgnored ||
          (asks && (await confirm(`Copy the ignored ${(await offered()).join(', ')} into the clone?`)));
        const overrides = {
          image: image ?? undefined,
          ports: port,
          network,
          copy: [...copy, ...(copies ? await offered() : [])],
        };
        const session = await api.sessions.create.mutate({
          ...project,
          name,
          inPlace,
          baseBranch: base,
          decrypt,
          yes,
          overrides,
        });
        const { id, state } = session;
        // Only now, so that the sandbox starts meanwhile.
        const left = copies || asks ? [] : await offered();
        if (left.length > 0) note(`Not copied: ${left.join(', ')}. --copy-ignored brings them along.`);
        if (session.inPlace) {
          const { ignored, settings } = await inspect();
          const hidden = ignored.flatMap(({ name, hiddenInPlace }) =>
            hiddenInPlace && ![...settings.copy, ...copy].includes(name) ? name : [],
          );
          if (hidden.length > 0)
            note(`Hidden from the sandbox: ${hidden.join(', ')}. --copy FILE shows one.`);
        }

        if (state === 'awaiting-approval') {
          const settings = await api.sessions.settings.query({ id });
          note(`The project asks to run with:\n${describeProposal({ ...(await inspect()), settings })}`);
          if (!process.stdin.isTTY) {
            print(id);
            throw new BerthError('conflict', "The project's settings need your approval.", {
              fix: `Approve them with \`berth approve ${id}\`, or next time pass --yes.`,
            });
          }
          if (!(await confirm('Approve?'))) {
            await api.sessions.remove.mutate({ id });
            throw new BerthError('cancelled', 'Not approved, so no session was made.');
          }
          await api.sessions.approve.mutate({ id });
        }

        try {
          await untilReady(client, id);
        } catch (error) {
          // A failed setup can be mended and rebuilt. Anything else leaves nothing worth keeping.
          const mendable = error instanceof BerthError && error.problem.code === 'setup';
          if (mendable || (await api.sandbox.lastGood.query({ id }).catch(() => null))) print(id);
          else await api.sessions.remove.mutate({ id, force: true }).catch(() => {});
          throw error;
        }
        print(id);
      },
    );

  program
    .command('rebuild')
    .description("run a session's setup again in a new container, keeping its files and its companions' data")
    .argument('<id>')
    .option('--with-copies', 'let setup see the ignored files that otherwise arrive after it')
    .action(async (id: string, { withCopies }: { withCopies?: boolean }) => {
      using client = await connect();
      const { sessions, sandbox } = client.api;
      const session = await sessions.get.query({ id });
      // Editing a waiting session would approve its settings unseen.
      if (session.state === 'awaiting-approval') throw notReady({ kind: session.state });
      requireActive(session);
      if ((await sessions.planRebuild.query({ id })).connects) note('Setup has the network while it runs.');
      if (withCopies) await sandbox.giveCopiesToSetup.mutate({ id });
      await sessions.edit.mutate({ id, rebuild: true, connect: true });
      await untilReady(client, id);
    });

  program
    .command('approve')
    .description("approve a waiting session's settings, and wait until it is ready")
    .argument('<id>')
    .action(async (id: string) => {
      using client = await connect();
      await client.api.sessions.approve.mutate({ id });
      await untilReady(client, id);
    });
}
