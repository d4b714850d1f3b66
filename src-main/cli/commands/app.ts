import { existsSync } from 'node:fs';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { findRunning, quitRunning } from '../../api/client.ts';
import { BerthError } from '../../common/errors.ts';
import { urlOf } from '../../store/address.ts';
import { openHome } from '../../store/home.ts';
import { openInBrowser, runDesktop } from '../desktop.ts';
import { note, parsePort, print } from '../output.ts';
import { serve } from '../serve.ts';

export function addAppCommands(program: Command): void {
  program.argument('[folder]', 'a project to open in the desktop app').action(async (named?: string) => {
    if (named && !existsSync(named)) {
      throw new BerthError('invalid', `"${named}" is neither a command nor a folder.`, {
        fix: '`berth --help` lists the commands.',
      });
    }
    const folder = named && path.resolve(named);
    const reason = await runDesktop(folder);
    if (reason === null) return;
    note(`The desktop app cannot start (${reason}), so Berth is served to your browser.`);
    await serve({}, (address) => {
      print(urlOf(address, folder));
      // The address has been printed, so a computer with no browser loses nothing.
      if (process.stdout.isTTY) openInBrowser(address, folder).catch(() => {});
    });
  });

  program
    .command('serve')
    .description('run without a window, and print the address to open')
    .option('--port <number>', 'the port to listen on', parsePort)
    .addOption(new Option('--background').hideHelp())
    .action((options: { port?: number; background?: boolean }) => {
      // The command that started a background Berth ends long before it does.
      if (options.background)
        for (const stream of [process.stdout, process.stderr])
          stream.removeAllListeners('error').on('error', () => {});
      return serve(options, (address) => print(urlOf(address)));
    });

  program
    .command('quit')
    .description('stop every sandbox and end the running Berth')
    .action(async () => {
      const home = openHome();
      const address = await findRunning(home);
      if (address) await quitRunning(home, address);
    });
}
