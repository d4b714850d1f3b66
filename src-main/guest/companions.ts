import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { Io } from './op.ts';

const TRY_EVERY_MS = 100;
/** PostgreSQL's code for "the database system is starting up". */
const STARTING_UP = 'C57P03';

export interface Awaited {
  port: number;
  /** PostgreSQL listens long before it serves, so it is greeted with this user's name. */
  postgresUser?: string;
}

function postgresGreeting(user: string): Buffer {
  const message = Buffer.from(`\0\0\0\0\0\x03\0\0user\0${user}\0database\0postgres\0\0`);
  message.writeUInt32BE(message.length);
  return message;
}

async function answers(host: string, { port, postgresUser }: Awaited, signal: AbortSignal): Promise<boolean> {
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

export async function untilAnswers(awaited: Awaited, signal: AbortSignal): Promise<null> {
  while (!(await answers('127.0.0.1', awaited, signal)) && !(await answers('::1', awaited, signal)))
    await delay(TRY_EVERY_MS, null, { signal });
  return null;
}

export const companionOps = {
  'companions.await': (awaited: Awaited, io: Io) => untilAnswers(awaited, io.signal),

  /** Passes connections from one loopback port on to another, for as long as this guest lives. */
  async 'companions.relay'({ from, to }: { from: number; to: number }) {
    const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      const target = net.connect({ host: '127.0.0.1', port: to, allowHalfOpen: true, noDelay: true });
      client.on('error', () => target.destroy()).pipe(target);
      target.on('error', () => client.destroy()).pipe(client);
    });
    await once(server.listen(from, '127.0.0.1'), 'listening');
  },
};
