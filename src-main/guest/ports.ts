import { readdirSync, readlinkSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { listProcesses, readProc } from './jobs.ts';
import type { Handlers } from './operation.ts';

/** The kernel has no event for a new listener. A frozen sandbox does not look at all. */
const LOOK_EVERY_MS = 250;
/**
 * Listing sockets walks a table of the whole kernel's, so it is done when their number changes, and
 * once in this many looks for one that took another's place.
 */
const FULL_LOOK_EVERY = 12;
const LISTEN = '0A';
/** 0.0.0.0, 127.0.0.1, ::, ::1 and ::ffff:127.0.0.1, as /proc/net writes them. */
const REACHABLE = /^(0+|0100007F|0{24}01000000|0{16}FFFF00000100007F)$/;

/** The ports that a tunnel can reach, each with its socket's inode, from the text of /proc/net/tcp and tcp6. */
export function parseListeners(table: string): Map<number, string> {
  const listeners = new Map<number, string>();
  for (const line of table.split('\n')) {
    const [, local = '', , state, , , , , , inode = ''] = line.trim().split(/\s+/);
    const [address = '', port = ''] = local.split(':');
    if (state === LISTEN && REACHABLE.test(address)) listeners.set(Number.parseInt(port, 16), inode);
  }
  return listeners;
}

function socketOwners(): Map<string, number> {
  const owners = new Map<string, number>();
  for (const { pid } of listProcesses()) {
    try {
      for (const fd of readdirSync(`/proc/${pid}/fd`)) owners.set(readlinkSync(`/proc/${pid}/fd/${fd}`), pid);
    } catch {
      // It has ended, or belongs to another user.
    }
  }
  return owners;
}

export const portHandlers = {
  async 'ports.watch'(_, io) {
    let last: string | undefined;
    let counted = '';
    for (let look = 0; ; look++, await delay(LOOK_EVERY_MS, null, { signal: io.signal })) {
      const count =
        (readProc('net/sockstat') + readProc('net/sockstat6')).match(/^TCP6?: inuse \d+/gm)?.join() ?? '';
      if (count === counted && look % FULL_LOOK_EVERY !== 0) continue;
      counted = count;
      const listeners = [...parseListeners(readProc('net/tcp') + readProc('net/tcp6'))].sort(
        ([a], [b]) => a - b,
      );
      if (listeners.join() === last) continue;
      last = listeners.join();
      const owners = socketOwners();
      await io.emit(
        listeners.map(([port, inode]) => {
          const command = readProc(`${owners.get(`socket:[${inode}]`)}/cmdline`);
          return { port, process: command.replaceAll('\0', ' ').trim().slice(0, 200) };
        }),
      );
    }
  },
} satisfies Partial<Handlers>;
