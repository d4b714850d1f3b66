import { existsSync } from 'node:fs';
import { appendFile, copyFile, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { BerthError } from '../common/errors.ts';
import { nulList } from '../common/fileNames.ts';
import { sha256 } from '../common/hash.ts';
import type { Origin } from '../model/origin.ts';
import type { Clone } from '../model/workspace.ts';
import { filesToCopy } from '../projects/copies.ts';
import { initLike } from '../repository/cloneSettings.ts';
import { git, gitBytes } from '../repository/host.ts';
import { placeInClone } from '../repository/hostFiles.ts';
import { checkedOutSubmodules, prefixOf, repositoryRoot, resolveName } from '../repository/repository.ts';
import type { Home } from '../store/home.ts';
import { REFS } from './base.ts';
import { carryChanges } from './carryChanges.ts';
import { MODE } from './changes.ts';
import { parseEntries } from './objects.ts';
import { ignorePattern } from './privateFolders.ts';
import { Quarantine } from './quarantine.ts';
import { makeStandIn, type Overrides, smudgedFiles } from './standIn.ts';

interface Job {
  home: Home;
  signal: AbortSignal;
  scratch: string;
  decrypt?: boolean;
  /** The base is what the user has checked out, so their uncommitted changes belong on it. */
  withChanges: boolean;
}

/** A project or one of its submodules, and where its clone goes. */
interface Part {
  source: string;
  prefix: string;
  commit: string;
  target: string;
  /** A submodule has none. */
  branch?: string;
  ignored?: string[];
}

/** git then sees a clone as the sandbox's will, and runs none of the user's filters in it. */
const WITHOUT_USER_SETTINGS = {
  // Git for Windows knows this name, and refuses Node's `devNull`.
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
};

/**
 * Makes a session's private clone. Objects are fetched, not linked or copied, so it shares no file
 * with the project and holds no other branch, stash, hook, remote or credential of the user's.
 * With `at`, it starts from that commit, without the user's uncommitted changes.
 */
export async function makeClone(
  home: Home,
  project: string,
  clone: Clone,
  copy: string[],
  signal: AbortSignal,
  at?: string,
): Promise<Origin> {
  const prefix = await prefixOf(project);
  if (prefix === null)
    throw new BerthError('project', `${project} is no longer a git repository with a commit.`);
  const base = at ?? (clone.baseBranch ? `refs/heads/${clone.baseBranch}` : 'HEAD');
  const [commit = '', head] = (await git(project, ['rev-parse', `${base}^{commit}`, 'HEAD'])).split('\n');
  const { path: target, branch, decrypt } = clone;
  const job: Job = {
    home,
    signal,
    decrypt,
    scratch: path.dirname(target),
    withChanges: !at && commit === head,
  };
  const files = await filesToCopy(home, project, copy);

  await rm(target, { recursive: true, force: true });
  const ignored = files.map(({ name }) => name);
  const safe = await clonePart(job, { source: project, prefix, commit, target, branch, ignored });

  const copied: Origin['copied'] = {};
  for (const { name, source } of files) {
    await placeInClone(target, Buffer.from(name).toString('latin1'), source);
    copied[name] = sha256(await readFile(source));
  }
  return { commit, cloneCommit: safe[0], prefix, safe, copied, keptEncrypted: !decrypt };
}

/** Gives the commit and the tree that it starts with, then those of its submodules. */
async function clonePart(job: Job, part: Part): Promise<[string, ...string[]]> {
  const { signal, decrypt } = job;
  const { source, prefix, commit, target, branch, ignored = [] } = part;
  const inClone = (args: string[], input?: Buffer | AsyncIterable<Uint8Array>, env = {}) =>
    gitBytes(target, args, {
      signal,
      env: { ...WITHOUT_USER_SETTINGS, ...env },
      input: !input || Buffer.isBuffer(input) ? input : Readable.from(input),
    });
  await using store = await Quarantine.open(await repositoryRoot(source), job.scratch, { signal });
  const [{ convertsLineEndings, tree }, smudged, submodules] = await Promise.all([
    initLike(source, target).then(async (facts) => ({ ...facts, tree: await importCommit(part, signal) })),
    smudgedFiles(store, commit, { prefix, decrypt }),
    checkedOutSubmodules(source),
  ]);

  const overrides: Overrides = new Map(smudged);
  const starts: string[] = [];
  const recorded =
    submodules.length > 0 && parseEntries(await inClone(['ls-tree', '-z', tree, ...submodules]));
  for (const [name, { mode, id }] of recorded || []) {
    if (mode !== MODE.submodule || !submodules.includes(name)) continue;
    const from = path.join(source, name);
    const wanted = await resolveName(from, `${job.withChanges ? 'HEAD' : id}^{commit}`);
    if (!wanted) continue;
    const inner = await clonePart(job, {
      source: from,
      prefix: '',
      commit: wanted,
      target: path.join(target, name),
    });
    if (wanted === id && inner[0] !== id) overrides.set(name, { mode, id: inner[0] });
    starts.push(...inner);
  }
  const cloneCommit =
    prefix || overrides.size > 0
      ? await makeStandIn(inClone, { commit, tree, parents: prefix ? [] : [commit], overrides })
      : commit;
  const where = branch ? ['-b', branch] : ['--detach'];
  await inClone(['checkout', '--quiet', '--no-recurse-submodules', ...where, cloneCommit]);

  const carried = job.withChanges ? await carryChanges(job, store, part) : [];
  const patterns = ignored.map((name) => `${ignorePattern(name)}\n`);
  await appendFile(path.join(target, '.git', 'info', 'exclude'), patterns.join(''));

  // The start is the tree of the working files. The clone's own index stays at the commit.
  const [index, scratch] = [path.join(target, '.git', 'index'), path.join(store.scratch, 'start')];
  if (existsSync(index)) await copyFile(index, scratch);
  const inScratch = (args: string[], input?: Buffer) => inClone(args, input, { GIT_INDEX_FILE: scratch });
  await inScratch(['-c', 'core.sparseCheckout=false', 'add', '--all']);
  if (convertsLineEndings && carried.length > 0) {
    // Written anew, the carried files get LF like the rest. git passes over a file that it knows to be unchanged.
    const staged = parseEntries(await inScratch(['ls-files', '--stage', '-z']));
    const names = carried.filter((name) => staged.has(name));
    const rows = names.map((name) => `${staged.get(name)?.mode} ${staged.get(name)?.id}\t${name}`);
    await inScratch(['update-index', '-z', '--index-info'], nulList(rows));
    await inScratch(['checkout-index', '--force', '-z', '--stdin'], nulList(names));
  }
  const start = (await inScratch(['write-tree'])).toString().trim();
  await inClone(['update-ref', REFS.start, start]);
  return [cloneCommit, start, ...starts];
}

/** Brings the commit with its history; for a subfolder only that folder's tree, so the rest stays out of reach. */
async function importCommit({ source, prefix, commit, target }: Part, signal: AbortSignal): Promise<string> {
  const tree = git(source, ['rev-parse', `${commit}:./`]);
  if (prefix) {
    const input = `${await tree}\n`;
    const pack = await gitBytes(source, ['pack-objects', '--quiet', '--revs', '--stdout'], { input, signal });
    await git(target, ['index-pack', '--stdin'], { input: pack, signal });
    return tree;
  }
  // Fetching to a ref brings the tags on the way too, which `git describe` needs.
  const fetch = ['fetch', '--quiet', '--update-shallow', '--no-write-fetch-head', '--no-recurse-submodules'];
  return (
    await Promise.all([tree, git(target, [...fetch, '--', source, `${commit}:${REFS.base}`], { signal })])
  )[0];
}
