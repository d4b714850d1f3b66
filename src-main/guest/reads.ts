import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { endianness } from 'node:os';
import path from 'node:path';
import { viaLoader, WORKSPACE } from '../protocol/layout.ts';
import type { Reads } from '../protocol/operations/setup.ts';

/** The numbers of inotify_init1 and inotify_add_watch. */
const SYSTEM_CALLS: Partial<Record<string, string[]>> = { x64: ['294', '254'], arm64: ['26', '27'] };
const IN_OPEN = 0x20;
const IN_Q_OVERFLOW = 0x4000;
const IN_ISDIR = 0x4000_0000;
const EVENT_HEADER_BYTES = 16;

/**
 * Node's own watcher cannot ask inotify for opens, so Perl makes the two system calls. It takes folders up to an
 * empty name, prints a line of their watch numbers, and relays raw events until its input has ended and none are left.
 */
const RELAY = String.raw`
  ($init, $add) = map { $_ + 0 } @ARGV;
  ($fd = syscall($init, 0)) >= 0 and open(EVENTS, "<&=$fd") or exit 1;
  $/ = "\0"; $| = 1;
  while (chomp($folder = <STDIN>) and $folder ne "") {
    ($watch = syscall($add, $fd, $folder, ${IN_OPEN})) >= 0 or exit 1;
    print "$watch ";
  }
  print "\n";
  vec($both, $_, 1) = 1 for 0, $fd;
  while (select($ready = $both, undef, undef, undef) > 0) {
    vec($ready, $fd, 1) or exit 0;
    sysread(EVENTS, $events, 1 << 20) or last;
    print $events;
  }
  exit 1`;

/**
 * Notes which files in these folders, and which of the folders, any process opens. Access times would not do: they
 * are off on some mounts, and resetting them would touch the user's files. The result ends the watch, and gives
 * `null` if anything may have been missed.
 */
export async function watchReads(folders: string[]): Promise<() => Promise<Reads | null>> {
  const calls = SYSTEM_CALLS[process.arch];
  if (!calls || endianness() !== 'LE') return async () => null;
  const [program = '', ...args] = viaLoader('perl');
  const relay = spawn(program, [...args, '-e', RELAY, ...calls], {
    env: {},
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const closed = once(relay, 'close').catch(() => [1]);
  const started = Promise.withResolvers<void>();
  const opened = { files: new Set<string>(), folders: new Set<string>() };
  let folderOf: Map<number, string | undefined> | undefined;
  let pending = Buffer.alloc(0);
  let missed = false;

  relay.stdout.on('data', (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    if (!folderOf) {
      const end = pending.indexOf('\n');
      if (end < 0) return;
      const watches = pending.toString('latin1', 0, end).trim().split(' ');
      folderOf = new Map(watches.map((watch, index) => [Number(watch), folders[index]]));
      pending = pending.subarray(end + 1);
      started.resolve();
    }
    while (pending.length >= EVENT_HEADER_BYTES) {
      const end = EVENT_HEADER_BYTES + pending.readUInt32LE(12);
      if (pending.length < end) break;
      const [folder, mask] = [folderOf.get(pending.readInt32LE(0)), pending.readUInt32LE(4)];
      const name = pending.toString('utf8', EVENT_HEADER_BYTES, end).replace(/\0+$/, '');
      pending = pending.subarray(end);
      if (mask & IN_Q_OVERFLOW || name.includes('\ufffd')) missed = true;
      if (folder === undefined || !(mask & IN_OPEN)) continue;
      if (!(mask & IN_ISDIR)) opened.files.add(path.posix.join(folder, name));
      else if (!name) opened.folders.add(folder);
    }
  });
  relay.stdin.on('error', () => {}).write(`${folders.map((each) => `${WORKSPACE}/${each}\0`).join('')}\0`);
  await Promise.race([started.promise, closed]);

  return async () => {
    relay.stdin.end();
    const [code] = await closed;
    return code === 0 && !missed ? { files: [...opened.files], folders: [...opened.folders] } : null;
  };
}
