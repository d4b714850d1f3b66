import {
  appendFileSync,
  chmodSync,
  lchownSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { below, bytePath, type Entry, toText } from '../checkpoints/tree.ts';
import { mountPoints } from './mounts.ts';
import type { Io } from './op.ts';
import { ifPermitted } from './permitted.ts';

export type Step = { way: string } & (
  | { do: 'remove' }
  /** Makes a folder. With `only`, all else in it goes; what is `inherited` should be there already. */
  | { do: 'open'; only?: string[]; inherited?: string[] }
  | { do: 'link'; target: string }
  /** Each takes the next bytes of the body. */
  | { do: 'write' | 'append'; length: number }
  | { do: 'close'; entry: Entry }
);

/** Changes a folder that nothing else is using. Gives the inherited paths that were not there. */
async function rebuild({ root, steps }: { root: string; steps: Step[] }, io: Io): Promise<string[]> {
  let body = await buffer(io.body);
  const mounts = mountPoints();
  const missing: string[] = [];
  const look = (way: string) => lstatSync(bytePath(root, way), { throwIfNoEntry: false });
  const list = (way: string) => readdirSync(bytePath(root, way), 'latin1');
  const unlock = (way: string, mode: number) => {
    if ((mode & 0o700) !== 0o700) ifPermitted(() => chmodSync(bytePath(root, way), mode | 0o700));
  };

  /** Never enters a mount. Says whether the path is gone. */
  function remove(way: string): boolean {
    const file = bytePath(root, way);
    if (mounts.has(file.toString('latin1'))) return false;
    const stats = look(way);
    if (stats?.isDirectory()) {
      unlock(way, stats.mode);
      if (list(way).filter((name) => !remove(below(way, name))).length > 0) return false;
      rmdirSync(file);
    } else if (stats) unlinkSync(file);
    return true;
  }

  function open({ way, only, inherited = [] }: Step & { do: 'open' }): void {
    const stats = look(way);
    if (stats?.isDirectory()) unlock(way, stats.mode);
    else if (remove(way)) mkdirSync(bytePath(root, way));
    if (!only) return;
    const [there, wanted] = [new Set(list(way)), new Set(only)];
    for (const name of there) if (!wanted.has(name)) remove(below(way, name));
    for (const name of inherited) if (!there.has(name)) missing.push(toText(below(way, name)));
  }

  function close(way: string, { kind, mode, uid = 0, gid = 0, mtime = 0 }: Entry): void {
    const [file, stats] = [bytePath(root, way), look(way)];
    if (stats?.uid !== uid || stats.gid !== gid) ifPermitted(() => lchownSync(file, uid, gid));
    if (kind !== 'link') ifPermitted(() => chmodSync(file, mode));
    // The middle of the millisecond, so that no rounding makes it another.
    const time = (mtime + 0.5) / 1000;
    ifPermitted(() => lutimesSync(file, String(time), String(time)));
  }

  for (const step of steps) {
    const file = bytePath(root, step.way);
    // Such as /etc/resolv.conf, which is a mount only in a container with a network.
    if (step.do !== 'open' && mounts.has(file.toString('latin1')) && !look(step.way)?.isDirectory())
      body = body.subarray('length' in step ? step.length : 0);
    else if (step.do === 'remove') remove(step.way);
    else if (step.do === 'open') open(step);
    else if (step.do === 'close') close(step.way, step.entry);
    else if (step.do === 'link') {
      if (remove(step.way)) symlinkSync(Buffer.from(step.target, 'latin1'), file);
    } else {
      const bytes = body.subarray(0, step.length);
      body = body.subarray(step.length);
      if (step.do === 'append') appendFileSync(file, bytes);
      else if (remove(step.way)) writeFileSync(file, bytes, { flag: 'wx', mode: 0o600 });
    }
  }
  return missing;
}

export const rebuildOps = { 'snapshot.rebuild': rebuild };
