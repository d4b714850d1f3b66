import { type Command, Option } from 'commander';
import { connect } from '../attach.ts';
import { note, print, printJson, table } from '../output.ts';
import { untilReady } from '../prepare.ts';

export function addCheckpointCommands(program: Command): void {
  program
    .command('checkpoint')
    .description("record a session's files, packages, data and chat, and print the checkpoint's id")
    .argument('<id>')
    .option('--name <name>', 'what the timeline calls it')
    .addOption(new Option('--list', 'list the checkpoints instead').conflicts('name'))
    .addOption(new Option('--json', 'list them as JSON').conflicts('name'))
    .action(async (id: string, { name, list, json }: { name?: string; list?: boolean; json?: boolean }) => {
      using client = await connect();
      if (!list && !json) return print((await client.api.checkpoints.take.mutate({ id, label: name })).id);
      const all = await client.api.checkpoints.list.query({ id });
      if (json) return printJson(all);
      const rows = all.map((each) => [
        each.id,
        new Date(each.createdAt).toLocaleString(),
        each.reason === 'turn' ? `Before: ${each.label}` : each.label,
      ]);
      print(table([['ID', 'TAKEN', 'NAME'], ...rows]));
    });

  program
    .command('rewind')
    .description('take a session back to a checkpoint; this can itself be undone')
    .argument('<id>')
    .argument('<checkpoint>')
    .option('--yes', 'in place: agree that files in your folder change')
    .action(async (id: string, checkpoint: string, { yes }: { yes?: boolean }) => {
      using client = await connect();
      const undo = await client.api.checkpoints.rewind.mutate({ id, checkpoint, confirmed: yes });
      for (const { text, detail } of undo.notices)
        note([text, detail?.replace(/^/gm, '  ')].filter(Boolean).join('\n'));
      note(`To undo this: berth rewind ${id} ${undo.id}`);
    });

  program
    .command('fork')
    .description('make a new session from a checkpoint or the present, and print its id')
    .argument('<id>')
    .argument('[checkpoint]')
    .option('--name <name>', "the new session's name")
    .action(async (id: string, checkpoint: string | undefined, { name }: { name?: string }) => {
      using client = await connect();
      const fork = await client.api.checkpoints.fork.mutate({ id, checkpoint, name });
      await untilReady(client, fork.id);
      print(fork.id);
    });
}
