import type { Command } from 'commander';
import { connect } from '../attach.ts';
import { parsePort, print } from '../output.ts';

export function addPreviewCommands(program: Command): void {
  program
    .command('expose')
    .description("make a session's port reachable from this computer, and print its URL")
    .argument('<id>')
    .argument('<port>', 'the port inside the sandbox', parsePort)
    .action(async (id: string, port: number) => {
      using client = await connect();
      print(await client.api.preview.expose.mutate({ id, port }));
    });

  program
    .command('url')
    .description('print the URL of an exposed port')
    .argument('<id>')
    .argument('<port>', 'the port inside the sandbox', parsePort)
    .action(async (id: string, port: number) => {
      using client = await connect();
      print(await client.api.preview.url.query({ id, port }));
    });
}
