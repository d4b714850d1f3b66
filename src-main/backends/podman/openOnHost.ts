import type { BigIntStats } from 'node:fs';
import { lstat, open, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { errnoOf } from '../../common/errors.ts';
import { bytePath, toBytes } from '../../common/fileNames.ts';
import { filesOpenIn, processIds } from '../../common/openFiles.ts';
import { runProgram } from '../../common/process.ts';
import type { FileGroup } from '../../sandbox/backend.ts';

/** By path: whether any program that has it open may write to it. */
type Held = Map<string, boolean>;

/** A Podman machine keeps shared files open on behalf of the sandbox, whose own processes the guest looks at. */
const VIRTUAL_MACHINE = /^(com\.apple\.Virtualization|vfkit|krunkit|qemu)/;
/** libuv's UV_FS_O_EXLOCK: opening fails while anybody else has the file open. */
const WINDOWS_EXCLUSIVE = 0x10000000;

/** As /proc/locks names a file. */
function lockName({ dev, ino }: BigIntStats): string {
  const hex = (number: bigint) => number.toString(16).padStart(2, '0');
  return `${hex((dev >> 8n) & 0xfffn)}:${hex((dev & 0xffn) | ((dev >> 12n) & 0xffffff00n))}:${ino}`;
}

/** Files are told by their inode, since a program in another container has other paths for them. */
async function onLinux(root: string, groups: FileGroup[]): Promise<Held> {
  const held: Held = new Map();
  const look = (each: string) => lstat(bytePath(root, each), { bigint: true }).catch(() => null);
  const byName = Map.groupBy(
    groups.flatMap(({ paths }) => paths),
    (each) => path.basename(each),
  );
  for (const pid of processIds()) {
    for (const file of filesOpenIn(pid)) {
      const candidates = byName.get(path.basename(file.path));
      const opened = candidates && (await stat(file.link, { bigint: true }).catch(() => null));
      for (const each of opened ? candidates : []) {
        const own = await look(each);
        const same =
          file.path === `${toBytes(root)}/${each}` || (own?.ino === opened?.ino && own?.dev === opened?.dev);
        if (same) held.set(each, held.get(each) || file.writes);
      }
    }
    await nextTurn();
  }
  // Another user's processes cannot be looked into, but their locks show.
  const locks = new Set((await readFile('/proc/locks', 'utf8').catch(() => '')).split(/\s+/));
  for (const each of groups.flatMap(({ database, paths }) => (database ? paths : []))) {
    const own = await look(each);
    if (own && locks.has(lockName(own))) held.set(each, true);
  }
  return held;
}

/** Reads what `lsof -F can` prints: a line for each command, then for each of its files the access and the name. */
export function parseLsof(output: string, root: string): Held {
  const held: Held = new Map();
  const prefix = `${toBytes(root)}/`;
  let [command, access] = ['', ''];
  for (const line of output.split('\n')) {
    const value = line
      .slice(1)
      .replace(/\\x([0-9a-f]{2})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    if (line.startsWith('c')) command = value;
    else if (line.startsWith('a')) access = value;
    else if (line.startsWith('n') && value.startsWith(prefix) && !VIRTUAL_MACHINE.test(command)) {
      const file = value.slice(prefix.length);
      held.set(file, held.get(file) || /[uw]/.test(access));
    }
  }
  return held;
}

async function onMac(root: string): Promise<Held> {
  const { stdout } = await runProgram('/usr/sbin/lsof', ['-nPw', '+c', '0', '-F', 'can']);
  return parseLsof(stdout.toString('latin1'), root);
}

/** Windows does not say how a file was opened, and itself refuses to replace most that are open. */
async function onWindows(root: string, groups: FileGroup[]): Promise<Held> {
  const held: Held = new Map();
  for (const each of groups.flatMap(({ database, paths }) => (database ? paths : []))) {
    await open(bytePath(root, each), WINDOWS_EXCLUSIVE).then(
      (file) => file.close(),
      (error) => errnoOf(error) === 'EBUSY' && held.set(each, true),
    );
  }
  return held;
}

/** Of the groups below a folder of this computer, those that a program has in use: a database open, or a file open for writing. */
export async function inUseOnHost<Group extends FileGroup>(root: string, groups: Group[]): Promise<Group[]> {
  if (groups.length === 0) return [];
  const find = process.platform === 'linux' ? onLinux : process.platform === 'win32' ? onWindows : onMac;
  const held = await find(root, groups);
  return groups.filter(({ paths, database }) =>
    paths.some((each) => (database ? held.has(each) : held.get(each))),
  );
}
