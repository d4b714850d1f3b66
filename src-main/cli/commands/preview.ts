import { stripVTControlCharacters } from 'node:util';
import { type Command, InvalidArgumentError } from 'commander';
import { type Client, requestBytes } from '../../api/client.ts';
import { BerthError } from '../../common/errors.ts';
import { Queue } from '../../common/queue.ts';
import type { LogEntry } from '../../services/logFile.ts';
import { connect } from '../attach.ts';
import { parsePort, print } from '../output.ts';

function parseCount(text: string): string {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('This is a whole number from 1 up.');
  return text;
}

async function checkSource({ api }: Client, id: string, source: string): Promise<void> {
  const [services, logged] = await Promise.all([
    api.services.list.query({ id }),
    api.services.sources.query({ id }),
  ]);
  const known = new Set([...services.map(({ name }) => name), 'setup', 'browser', ...logged]);
  if (known.has(source)) return;
  throw new BerthError('not-found', `There is no service "${source}".`, {
    fix: `There are logs of: ${[...known].join(', ')}.`,
  });
}

async function printLogs(
  id: string,
  source: string | undefined,
  options: { follow?: boolean; lines?: string },
) {
  using client = await connect();
  if (source) await checkSource(client, id, source);
  let after = 0;
  const printNew = async (lines?: string) => {
    const query = { id, after: String(after), ...(source && { source }), ...(lines && { lines }) };
    const bytes = await requestBytes(client.address, '/api/logs', query);
    // Batches come newest first, and all of them together may be more than one string holds.
    for (let end = bytes.length - 1; end > 0; ) {
      const start = bytes.lastIndexOf('\n', end - 1);
      const entries = (JSON.parse(bytes.toString('utf8', start + 1, end)) as LogEntry[]).reverse();
      const text = entries.map((each) => (source ? each.text : `${each.source} | ${each.text}`)).join('\n');
      // Colours are the only escapes that a log holds.
      if (process.stdout.isTTY) process.stdout.write(`${text}\x1b[0m\n`);
      else print(stripVTControlCharacters(text));
      after = entries.at(-1)?.stamp ?? after;
      end = start;
    }
  };
  await printNew(options.lines);
  if (!options.follow) return;

  const queue = new Queue();
  await new Promise<void>((resolve, reject) => {
    void client.closed.then(resolve);
    client.api.outdated.subscribe(undefined, {
      // The first batch is empty, and covers what was logged before it listened.
      onData(changes) {
        if (changes.length === 0 || changes.some(({ sessionId }) => sessionId === id))
          queue.run(printNew).catch(reject);
      },
    });
  });
}

export function addPreviewCommands(program: Command): void {
  program
    .command('expose')
    .description("make a session's port reachable from this computer, and print its URL")
    .argument('<id>')
    .argument('<port>', 'the port inside the sandbox', parsePort)
    .option('--tcp', 'carry plain TCP, as for a database client')
    .option('--http', 'carry HTTP and WebSockets, which is the default')
    .option('--as-localhost', 'present Host and Origin to the app as localhost')
    .option('--no-as-localhost', 'pass Host and Origin unchanged, which is the default')
    .action(
      async (id: string, port: number, { tcp, http, asLocalhost }: Record<string, boolean | undefined>) => {
        if (tcp && http) throw new BerthError('invalid', 'Give --tcp or --http, not both.');
        using client = await connect();
        const kind = tcp ? 'tcp' : http ? 'http' : undefined;
        print(await client.api.preview.expose.mutate({ id, port, kind, asLocalhost }));
      },
    );

  program
    .command('unexpose')
    .description('close a port that was exposed by hand')
    .argument('<id>')
    .argument('<port>', 'the port inside the sandbox', parsePort)
    .action(async (id: string, port: number) => {
      using client = await connect();
      await client.api.preview.remove.mutate({ id, port });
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

  program
    .command('logs')
    .description("print a session's logs, also while its sandbox is down")
    .argument('<id>')
    .argument('[service]', "a service's name, setup or browser; all of them if left out")
    .option('-f, --follow', 'go on printing new lines')
    .option('-n, --lines <count>', 'start with only the last so many lines', parseCount)
    .action(printLogs);
}
