import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { text as readText } from 'node:stream/consumers';
import type { Command } from 'commander';
import { fromProblem, requestBytes } from '../../api/client.ts';
import { BerthError, messageOf } from '../../common/errors.ts';
import { connect } from '../attach.ts';
import { note } from '../output.ts';
import { followTurn } from '../turn.ts';

interface SendOptions {
  yes?: boolean;
  agent?: string;
  model?: string;
  attach?: string[];
}

export function addAgentCommands(program: Command): void {
  program
    .command('send')
    .description('run one turn of the agent, and print its answer')
    .argument('<id>')
    .argument('<message>', 'or - to read it from standard input')
    .option('--yes', 'grant whatever the agent asks')
    .option('--agent <name>', "the agent, in place of the session's")
    .option('--model <name>', "the model, in place of the session's")
    .option('--attach <file>', 'attach a file; can be repeated', (file, files: string[] = []) => [
      ...files,
      file,
    ])
    .action(async (id: string, message: string, { yes, agent, model, attach = [] }: SendOptions) => {
      const text = message === '-' ? await readText(process.stdin) : message;
      using client = await connect();
      const attachments: string[] = [];
      for (const file of attach) {
        const body = await readFile(file).catch((error) => {
          throw new BerthError('invalid', `${file} cannot be attached: ${messageOf(error)}`);
        });
        const query = { id, name: path.basename(file) };
        const kept = await requestBytes(client.address, '/api/attachment', query, { method: 'POST', body });
        attachments.push(JSON.parse(kept.toString()).id);
      }
      // The Berth that runs may have been started with another environment.
      const { BERTH_MODEL_URL: url, BERTH_MODEL } = process.env;
      const options = { yes, agent, url: url || undefined, model: model || BERTH_MODEL || undefined };
      const end = await followTurn(client, id, () =>
        client.api.agent.send.mutate({ id, text, attachments, options }),
      );
      if (end.files > 0) note(`${end.files} ${end.files === 1 ? 'file' : 'files'} changed.`);
      if (end.outcome !== 'done')
        throw fromProblem(end.problem ?? { code: 'cancelled', message: 'The turn was stopped.' });
    });
}
