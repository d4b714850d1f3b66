import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { OperationInput } from '../protocol/operations.ts';
import type { Handlers } from './operation.ts';

const TRY_EVERY_MS = 100;
/** PostgreSQL's code for "the database system is starting up". */
const STARTING_UP = 'C57P03';

type AwaitedPort = OperationInput<'ports.await'>;

function postgresGreeting(user: string): Buffer {
  const message = Buffer.from(`\0\0\0\0\0\x03\0\0user\0${user}\0database\0postgres\0\0`);
  message.writeUInt32BE(message.length);
  return message;
}

async function answers(
  host: string,
  { port, postgresUser }: AwaitedPort,
  signal: AbortSignal,
): Promise<boolean> {
  const socket = net.connect({ host, port });
  try {
    await once(socket, 'connect', { signal });
    if (!postgresUser) return true;
    socket.write(postgresGreeting(postgresUser));
    const closed = once(socket, 'close').then(() => [STARTING_UP]);
    const [reply] = await Promise.race([once(socket, 'data', { signal }), closed]);
    return !String(reply).includes(STARTING_UP);
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

export async function untilAnswers(awaited: AwaitedPort, signal: AbortSignal): Promise<null> {
  while (!(await answers('127.0.0.1', awaited, signal)) && !(await answers('::1', awaited, signal)))
    await delay(TRY_EVERY_MS, null, { signal });
  return null;
}

export const companionHandlers = {
  'ports.await': (awaited, io) => untilAnswers(awaited, io.signal),

  async 'ports.forward'({ from, to }) {
    const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      const target = net.connect({ host: '127.0.0.1', port: to, allowHalfOpen: true, noDelay: true });
      client.on('error', () => target.destroy()).pipe(target);
      target.on('error', () => client.destroy()).pipe(client);
    });
    await once(server.listen(from, '127.0.0.1'), 'listening');
  },
} satisfies Partial<Handlers>;
