import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { gitBytes } from '../repository/host.ts';
import { checkedOutSubmodules, repositoryRoot, resolveName } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitInside, objectId, tryGitInside } from '../sandbox/workspaceGit.ts';
import { findBases, REFS } from './base.ts';
import { MODE, parseRawDiff } from './changes.ts';
import { same } from './merge.ts';
import { filesOf } from './objects.ts';
import { Quarantine } from './quarantine.ts';
import { makeStandIn, type Overrides, smudgedFiles, stoodInFor } from './standIn.ts';

interface Job {
  handle: Handle;
  scratch: string;
  decrypt?: boolean;
  signal?: AbortSignal;
  /** Gains each commit that the clone or a submodule gets. */
  brought: string[];
}

interface Part {
  /** The project or submodule on the host, and its folder in the workspace. */
  source: string;
  folder: string;
  prefix: string;
  commit: string;
  /** The last commit that the clone got. */
  newest: string;
}

/**
 * Brings a commit of the user's into the clone, over the handle, so the sandbox needs no network and never sees
 * the repository. Gives its id there, which is that of a stand-in if the clone needs one.
 */
export async function fetchBase(job: Job, { source, folder, prefix, commit, newest }: Part): Promise<string> {
  const { handle, decrypt, signal } = job;
  const inClone = (args: string[], body?: Uint8Array | AsyncIterable<Uint8Array>) =>
    gitInside(handle, args, { folder, body, signal });
  const had = stoodInFor((await inClone(['cat-file', 'commit', newest])).toString('latin1')) ?? newest;
  if (had === commit) return newest;
  await using store = await Quarantine.open(await repositoryRoot(source), job.scratch, { signal });
  const [tree, hadTree] = await Promise.all([commit, had].map((each) => store.resolve(`${each}:${prefix}`)));
  if (!tree) throw new BerthError('project', `The base no longer has the folder ${prefix}.`);
  if (prefix && tree === hadTree) return newest;

  const [wanted, known] = prefix ? [tree, hadTree] : [commit, hadTree && had];
  const input = `${wanted}\n${known ? `^${known}\n` : ''}`;
  const pack = await gitBytes(store.root, ['pack-objects', '--quiet', '--revs', '--stdout'], {
    input,
    signal,
  });
  await inClone(['index-pack', '--stdin'], pack);

  // A file that has not changed since keeps the form that the last stand-in gave it.
  const [before, after] = [hadTree ? await filesOf(store, hadTree) : null, await filesOf(store, tree)];
  const unchanged = (name: string) => same(before?.get(name), after.get(name));
  const overrides: Overrides = new Map(
    await smudgedFiles(store, commit, { prefix, decrypt, except: unchanged }),
  );
  if (hadTree && had !== newest) {
    const differences = await inClone(['diff-tree', '-r', '-z', '--raw', '--no-abbrev', hadTree, newest]);
    for (const { path: name, after: version } of await parseRawDiff(differences))
      if (version && unchanged(name))
        overrides.set(name, { mode: version.mode, id: objectId(version.id ?? '') });
  }
  for (const name of await checkedOutSubmodules(source)) {
    const [link, inner] = [after.get(name), { source: path.join(source, name), folder: `${folder}${name}/` }];
    if (
      link?.mode !== MODE.submodule ||
      unchanged(name) ||
      !(await resolveName(inner.source, `${link.id}^{commit}`))
    )
      continue;
    const isCloned = await tryGitInside(handle, ['--git-dir=.git', 'rev-parse', 'HEAD'], {
      folder: inner.folder,
    });
    if (isCloned.code !== 0) continue;
    const bases = await findBases(handle, undefined, inner.folder);
    const id = await fetchBase(job, { ...inner, prefix: '', commit: `${link.id}`, newest: bases.newest });
    if (id !== link.id) overrides.set(name, { ...link, id });
  }

  const parents = [...(had === newest ? [] : [newest]), ...(prefix ? [] : [commit])];
  const needsStandIn = had !== newest || overrides.size > 0;
  const id = needsStandIn ? await makeStandIn(inClone, { commit, tree, parents, overrides }) : commit;
  if (!needsStandIn) await inClone(['update-ref', REFS.base, id]);
  job.brought.push(id);
  return id;
}
