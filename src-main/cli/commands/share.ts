import { type Command, Option } from 'commander';
import { connect } from '../attach.ts';
import { note, print } from '../output.ts';

const WHO = {
  'this-computer': 'Only this computer can reach it.',
  'local-network': 'Anyone on your network who has the link can use the app.',
  internet: 'Anyone on the internet who has the link can use the app.',
};

export function addShareCommand(program: Command): void {
  program
    .command('share')
    .description("print a session's share link, making it if there is none")
    .argument('<id>')
    .option('--listen <address>', 'an IPv4 address of this computer, with or without a port')
    .addOption(new Option('--revoke', 'end the link, at once and for good').conflicts('listen'))
    .action(async (id: string, { listen, revoke }: { listen?: string; revoke?: boolean }) => {
      using client = await connect();
      if (revoke) return await client.api.share.revoke.mutate({ id });
      print(await client.api.share.create.mutate({ id, listen }));
      const { link } = await client.api.share.get.query({ id });
      if (link) note(WHO[link.audience]);
    });
}
