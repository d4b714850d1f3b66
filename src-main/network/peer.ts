import { open } from 'node:fs/promises';
import type net from 'node:net';
import { endianness, release } from 'node:os';
import { nullIfMissing } from '../common/errors.ts';

/** A client with an IPv6 socket can reach an IPv4 listener too, and is then listed in the second. */
const TABLES = ['/proc/net/tcp', '/proc/net/tcp6'];
/** The kernel gives a table in pages, and may skip a row when others go between two of them. */
const READINGS = 3;

type Ends = Pick<net.Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>;

/** An address and port as the kernel's tables write them. An IPv4 address is also the end of its IPv6 form. */
function tableForm(address = '', port = 0): string {
  const bytes = Buffer.from(address === '::1' ? [...Array(15).fill(0), 1] : address.split('.').map(Number));
  if (endianness() === 'LE' && bytes.length % 4 === 0) bytes.swap32();
  return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

/** Finds the client's row of a connection. Its groups are the client's user and its socket's inode. */
function clientRow({ localAddress, localPort, remoteAddress, remotePort }: Ends): RegExp {
  const [client, server] = [tableForm(remoteAddress, remotePort), tableForm(localAddress, localPort)];
  return new RegExp(`${client} \\w*${server} (?:\\S+ +){4}(\\d+) +\\S+ +(\\d+) `);
}

/** Root can read all of the user's files anyway. But a socket that was closed may be listed as root's, whoever had it. */
export const mayConnect = (uid: number, inode: number, own: number | undefined): boolean =>
  uid === 0 ? inode !== 0 : uid === own;

/** Stops at the row, since the time goes into walking the kernel's table, and not into its few entries. */
async function findRow(table: string, row: RegExp): Promise<RegExpExecArray | null> {
  await using file = await open(table).catch(nullIfMissing);
  const buffer = Buffer.allocUnsafe(16 * 1024);
  for (let rest = ''; file; ) {
    const { bytesRead } = await file.read(buffer);
    if (bytesRead === 0) break;
    const text = rest + buffer.toString('latin1', 0, bytesRead);
    const found = row.exec(text);
    if (found) return found;
    rest = text.slice(text.lastIndexOf('\n') + 1);
  }
  return null;
}

async function isOwnUser(socket: net.Socket): Promise<boolean> {
  const row = clientRow(socket);
  for (let reading = 0; reading < READINGS && !socket.destroyed; reading++) {
    for (const table of socket.localAddress === '::1' ? TABLES.slice(1) : TABLES) {
      const found = await findRow(table, row);
      if (found) return mayConnect(Number(found[1]), Number(found[2]), process.getuid?.());
    }
  }
  // Under WSL the browser may run on Windows, whose sockets Linux does not list.
  return !socket.destroyed && /microsoft/i.test(release());
}

const verdicts = new WeakMap<net.Socket, Promise<boolean>>();

/** On Linux, starts finding out whose program made a loopback connection, and ends it if that is another user. */
export function checkPeer(socket: net.Socket): void {
  if (process.platform !== 'linux') return;
  const judge = async () => {
    const own = await isOwnUser(socket).catch(() => false);
    if (!own) socket.destroy();
    return own;
  };
  verdicts.set(socket, judge());
}

/** Nothing may be sent to a connection or passed on from it before this gives `true`. Unchecked ones always pass. */
export const admitted = (socket: net.Socket): Promise<boolean> | true => verdicts.get(socket) ?? true;
