import { type Command, InvalidArgumentError } from 'commander';
import { requestBytes } from '../../api/client.ts';
import { readAll } from '../../common/streams.ts';
import { MAX_FILE_BYTES, tooLargeToSave } from '../../model/fileLimits.ts';
import { attach } from '../attach.ts';
import { addLandCommands } from './land.ts';

function parseHash(text: string): string {
  if (!/^[0-9a-f]{64}$/i.test(text)) throw new InvalidArgumentError('A SHA-256 has 64 hexadecimal digits.');
  return text.toLowerCase();
}

export function addFileCommands(program: Command): void {
  program
    .command('cat')
    .description('print a file of the workspace')
    .argument('<id>')
    .argument('<path>')
    .action(async (id: string, path: string) => {
      process.stdout.write(await requestBytes(await attach(), '/api/file', { id, path, wake: '' }));
    });

  program
    .command('put')
    .description('save standard input as a file of the workspace')
    .argument('<id>')
    .argument('<path>')
    .option('--if-match <sha256>', 'only if the file still has this hash', parseHash)
    .action(async (id: string, path: string, { ifMatch }: { ifMatch?: string }) => {
      const body = await readAll(process.stdin, MAX_FILE_BYTES, tooLargeToSave);
      const headers: Record<string, string> = ifMatch ? { 'if-match': ifMatch } : {};
      await requestBytes(await attach(), '/api/file', { id, path }, { method: 'PUT', headers, body });
    });

  addLandCommands(program);
}
