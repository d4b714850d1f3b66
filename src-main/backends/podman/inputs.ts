import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import path from 'node:path';
import { toBytes } from '../../common/fileNames.ts';
import { sha256 } from '../../common/hash.ts';
import { parentsOf } from '../../common/paths.ts';
import type { Inputs } from '../../model/seal.ts';
import { listIgnored } from '../../projects/layout.ts';
import type { Reads } from '../../protocol/operations/setup.ts';
import { lstatWithin } from '../../repository/hostFiles.ts';
import { hashFile } from './manifests.ts';

export interface Source {
  /** The workspace. Nothing below it is reached through a link, since a sandbox may have had it. */
  root: string;
  /** The session's private folders. */
  own: string[];
  /** It is the user's own folder, which has ignored files before setup runs. */
  inPlace: boolean;
  /** Whether a path is left out of listings and probes: it is no source, and differs between workspaces. */
  skips(file: string): Promise<boolean>;
  /** Files that are yet to be copied in, each with where it is now. */
  coming: Map<string, string>;
}

const isPrivate = (file: string, own: string[]) =>
  [...parentsOf(file), file].some((each) => own.includes(each) || path.posix.basename(each) === '.git');

/** `own` are the session's private folders, and `copied` the ignored files that setup is given. */
export function skipsFor(project: string, own: string[], copied: string[]): Source['skips'] {
  let ignored: Promise<Set<string>> | undefined;
  return async (file) => {
    const chain = [...parentsOf(file), file];
    if (isPrivate(file, own)) return true;
    if (chain.some((each) => copied.includes(each))) return false;
    const listed = await (ignored ??= listIgnored(project));
    return chain.some((each) => listed.has(each) || listed.has(`${each}/`));
  };
}

/** Lockfiles and sources of this size name no file that setup looks for. */
const MAX_SCRIPT_BYTES = 64 * 1024;
const MAX_PROBES = 1000;
/** What tools look for by themselves, beside a file that they read. */
const USUAL_PROBES = [
  'binding.gyp',
  'schema.prisma',
  'prisma/schema.prisma',
  'prisma/schema',
  'prisma.config.ts',
  'patches',
  '.pnpmfile.cjs',
  '.yarnrc',
  'bunfig.toml',
  'uv.toml',
  'setup.py',
  'setup.cfg',
  'build.rs',
  '.cargo/config.toml',
];

/** The words of a script that could be paths inside the workspace, taken from its root and from the script's folder. */
export function pathsNamedIn(text: string, folder: string): string[] {
  const words = new Set(text.replaceAll('/workspace/', ' ').match(/[\p{L}\p{N}_@./-]+/gu));
  return [...words]
    .filter((word) => word.length < 200 && /\p{L}/u.test(word) && !word.startsWith('/'))
    .flatMap((word) => [path.posix.join(word, '.'), path.posix.join(folder, word, '.')])
    .filter((file) => !/^\.\.?(\/|$)/.test(file));
}

const look = ({ root }: Source, file: string) => lstatWithin(root, toBytes(file)).catch(() => null);

async function fileState(source: Source, file: string): Promise<string> {
  const coming = source.coming.get(file);
  const stats = await (coming ? lstat(coming).catch(() => null) : look(source, file));
  const full = coming ?? path.join(source.root, file);
  if (stats?.isSymbolicLink()) return `link ${await readlink(full)}`;
  return (stats?.isFile() && (await hashFile(full, Infinity))) || 'none';
}

async function folderState(source: Source, folder: string): Promise<string> {
  if (folder && !(await look(source, folder))?.isDirectory()) return 'none';
  const names: string[] = [];
  for (const name of await readdir(path.join(source.root, folder)).catch(() => []))
    if (!(await source.skips(path.posix.join(folder, name)))) names.push(name);
  return sha256(names.sort().join('/'));
}

/** In place an ignored file counts too, since setup may make it where it is missing. */
const probeState = async (source: Source, file: string) =>
  (await look(source, file)) !== null &&
  !(source.inPlace ? isPrivate(file, source.own) : await source.skips(file));

/** A setup that did without an ignored file is not run again for it. */
async function probeHolds(source: Source, file: string, wasThere: boolean): Promise<boolean> {
  const there = (await look(source, file)) !== null;
  return wasThere ? there || source.coming.has(file) : !there || source.skips(file);
}

async function statesOf<State>(paths: Iterable<string>, stateOf: (file: string) => Promise<State>) {
  const states: [string, State][] = [];
  for (const file of paths) states.push([file, await stateOf(file)]);
  return Object.fromEntries(states);
}

/** Records the present state of what a setup command read. */
export async function recordInputs(
  source: Source,
  command: string,
  { files, folders, links }: Reads & { links: string[] },
): Promise<Inputs> {
  // Looking for a file that is not there raises no event, so every path that a script names counts.
  const probes = new Set(pathsNamedIn(command, ''));
  for (const file of files) {
    const [stats, folder] = [await look(source, file), path.posix.dirname(file)];
    if (probes.size >= MAX_PROBES || !stats?.isFile() || stats.size > MAX_SCRIPT_BYTES) continue;
    // An ignored file may hold secrets, which must not be stored as words.
    const secret = (await source.skips(file)) || path.posix.basename(file).startsWith('.');
    const text = secret ? '' : await readFile(path.join(source.root, file), 'utf8').catch(() => '');
    for (const named of pathsNamedIn(`${USUAL_PROBES.join(' ')} ${text}`, folder)) probes.add(named);
  }
  const followed = new Set(files);
  for (const link of links) if (!(await source.skips(link))) followed.add(link);
  return {
    files: await statesOf(followed, (file) => fileState(source, file)),
    folders: await statesOf(folders, (folder) => folderState(source, folder)),
    probes: await statesOf([...probes].slice(0, MAX_PROBES), (file) => probeState(source, file)),
  };
}

/** A path that is no longer as setup found it, or `null` if there is none. */
export async function changedInput(
  source: Source,
  { files, folders, probes }: Inputs,
): Promise<string | null> {
  for (const [file, state] of Object.entries(files))
    if ((await fileState(source, file)) !== state) return file;
  for (const [folder, state] of Object.entries(folders))
    if ((await folderState(source, folder)) !== state) return `${folder || '.'}/`;
  const probed = await Promise.all(
    Object.entries(probes).map(async ([file, there]) =>
      (await probeHolds(source, file, there)) ? [] : [file],
    ),
  );
  return probed.flat()[0] ?? null;
}
