import { createInterface } from 'node:readline/promises';
import type { Client } from '../api/client.ts';
import { BerthError } from '../common/errors.ts';
import type { EndItem, RowOf, ShownRow } from '../model/chat.ts';
import { note, printable } from './output.ts';

const MARKS: Record<string, string> = { done: '✓', failed: '✗', denied: 'denied:', stopped: 'stopped:' };
const FAILED_LINES = 5;

/** Prints a turn's rows as they come: the answer on standard output, all else on standard error. */
class Printer {
  readonly #printed = new Map<number, string>();
  #midLine = false;

  endLine(): void {
    if (this.#midLine) process.stdout.write('\n');
    this.#midLine = false;
  }

  show(row: ShownRow): void {
    const before = this.#printed.get(row.seq);
    if (row.kind === 'text') {
      if (before === undefined) this.endLine();
      process.stdout.write(printable(row.text.slice(before?.length)));
      this.#printed.set(row.seq, row.text);
      this.#midLine = !row.text.endsWith('\n');
      return;
    }
    const text = describe(row);
    if (!text || text === before) return;
    this.endLine();
    this.#printed.set(row.seq, text);
    note(text);
  }
}

function describe(row: ShownRow): string | undefined {
  if (row.kind === 'notice') return row.text;
  if (row.kind === 'artifact') return `Published "${row.title}".`;
  if (row.kind === 'plan')
    return row.entries
      .map(({ text, status }) => `[${status === 'completed' ? 'x' : ' '}] ${text}`)
      .join('\n');
  if (row.kind !== 'tool') return undefined;
  if (row.status === 'running' && row.action === 'execute') return `$ ${row.title}`;
  const why = row.status === 'failed' ? row.output.trimEnd().split('\n').slice(-FAILED_LINES) : [];
  return MARKS[row.status] && [`${MARKS[row.status]} ${row.title}`, ...why].join('\n  ');
}

async function askUser({ title, input }: RowOf<'tool'>) {
  note(`The agent asks to run:\n  ${[title, input].filter(Boolean).join('\n  ')}`);
  if (!process.stdin.isTTY) {
    note('Nobody is there to ask. Add --yes to allow it.');
    return 'deny';
  }
  using lines = createInterface({ input: process.stdin, output: process.stderr });
  const typed = await lines.question('Allow [o]nce, for this [s]ession, or [D]eny? ').catch(() => '');
  return /^[oy]/i.test(typed) ? 'once' : /^s/i.test(typed) ? 'session' : 'deny';
}

/** Sends a message and follows its turn to the end. Ctrl-C stops the turn. */
export function followTurn(
  { api, closed }: Client,
  id: string,
  send: () => Promise<string>,
): Promise<EndItem> {
  const { promise, resolve, reject } = Promise.withResolvers<EndItem>();
  const printer = new Printer();
  const asked = new Set<number>();
  let sent: Promise<string> | undefined;
  let first: number | undefined;
  let handled = Promise.resolve();

  const giveUp = async (why: string) => {
    await api.agent.withdraw.mutate({ id, messageId: (await sent) ?? '' });
    reject(new BerthError('conflict', why));
  };
  process.once('SIGINT', () =>
    (first ? api.agent.stop.mutate({ id }) : giveUp('The message was not sent.')).catch(reject),
  );

  async function handle(rows: ShownRow[], held: string[]) {
    const messageId = await (sent ??= send());
    if (held.includes(messageId))
      return giveUp('The turn before this message did not finish, so it was not sent.');
    for (const row of rows) {
      if (row.kind === 'user' && row.messageId === messageId) first = row.seq;
      if (!first || row.seq < first) continue;
      if (row.kind === 'end') {
        first = Number.POSITIVE_INFINITY;
        return resolve(row);
      }
      printer.show(row);
      if (row.kind !== 'tool' || row.status !== 'asking' || asked.has(row.seq)) continue;
      asked.add(row.seq);
      printer.endLine();
      // It may have been answered in a window meanwhile.
      void askUser(row).then((answer) =>
        api.agent.answer.mutate({ id, seq: row.seq, answer }).catch(() => {}),
      );
    }
  }

  let queued = false;
  api.agent.follow.subscribe(
    { id },
    {
      onData({ rows, queue }) {
        const held = queue.flatMap(({ held, messageId }) => (held ? messageId : []));
        handled = handled
          .then(async () => {
            await handle(rows, held);
            const mine = await sent;
            const waits = queue.some(({ messageId }) => messageId === mine);
            if (queued && !waits && !first)
              throw new BerthError('cancelled', 'The message was taken out of the queue.');
            queued = waits;
          })
          .catch(reject);
      },
      onError: reject,
    },
  );
  void closed.then(() => reject(new BerthError('failed', 'The connection to Berth was lost.')));
  return promise.finally(() => printer.endLine());
}
