import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { objectId } from '../sandbox/workspaceGit.ts';
import { REFS } from './base.ts';
import { isRegular, MODE, type Version } from './changes.ts';
import { filesOf, quotePath } from './objects.ts';
import type { Quarantine } from './quarantine.ts';
import { Rules } from './rules.ts';
import { smudge } from './smudge.ts';

/*
 * A clone cannot always have the project's own commit. That of a subfolder has only the folder. And the sandbox has
 * none of the user's filters, so files such as those of Git LFS must be committed as they are checked out. The clone
 * then gets a stand-in: a commit of Berth's with what it should see, whose message names the real one.
 */

/** The real commit, if this raw commit is a stand-in. */
export const stoodInFor = (commit: string): string | undefined =>
  /\n\nStart from ([0-9a-f]{40,64})\n?$/.exec(commit)?.[1];

/** Runs git in the clone: on the host while it is being made, and in the sandbox afterwards. */
export type CloneGit = (args: string[], input?: AsyncIterable<Uint8Array>) => Promise<Buffer>;

/** The files of a commit that the session gets in another form than the stored one, by their path within `prefix`. */
export async function smudgedFiles(
  store: Quarantine,
  commit: string,
  { prefix, decrypt, except }: { prefix: string; decrypt?: boolean; except?: (path: string) => boolean },
): Promise<Map<string, { mode: string; file: string | Buffer }>> {
  const wanted = (name: string) => store.filters.has(name) && (decrypt || !store.guardsSecrets(name));
  if (![...store.filters.keys()].some(wanted)) return new Map();
  const [all, rules] = await Promise.all([filesOf(store, commit), Rules.ofCommit(store, commit)]);
  const files = [...all].filter(
    ([name, { mode }]) => name.startsWith(prefix) && isRegular(mode) && !except?.(name.slice(prefix.length)),
  );
  const attributes = await rules.attributes(files.map(([name]) => name));
  const filtered = files.flatMap(([path, version]) => {
    const filter = attributes.get(path)?.filter;
    return filter && wanted(filter) ? [{ path, version, filter }] : [];
  });
  const contents = await smudge(store, filtered, rules.variables);
  return new Map(
    Array.from(contents, ([name, file]) => [
      name.slice(prefix.length),
      { mode: all.get(name)?.mode ?? MODE.file, file },
    ]),
  );
}

/** What differs from a commit's own tree: objects that the clone has, and files on the host. */
export type Overrides = Map<string, Version | { mode: string; file: string | Buffer }>;

interface StandIn {
  /** The project's commit. */
  commit: string;
  /** Its tree, or the subfolder's, which the clone has. */
  tree: string;
  parents: string[];
  overrides: Overrides;
}

async function* importStream({ commit, tree, parents, overrides }: StandIn): AsyncGenerator<Buffer> {
  const message = `Start from ${commit}\n`;
  const head = [
    `commit ${REFS.base}`,
    `committer Berth <berth@localhost> ${Math.floor(Date.now() / 1000)} +0000`,
    `data ${message.length}\n${message}`,
    ...parents.map((parent, index) => `${index === 0 ? 'from' : 'merge'} ${parent}`),
    `M 040000 ${tree} ""`,
  ];
  yield Buffer.from(`${head.join('\n')}\n`);
  for (const [name, version] of overrides) {
    yield Buffer.from(`M ${version.mode} ${'id' in version ? version.id : 'inline'} ${quotePath(name)}\n`);
    if ('id' in version) continue;
    yield Buffer.from(`data ${(await stat(version.file)).size}\n`);
    yield* createReadStream(version.file);
    yield Buffer.from('\n');
  }
  yield Buffer.from('\ndone\n');
}

/** Makes the stand-in the clone's newest base, and gives its id. */
export async function makeStandIn(inClone: CloneGit, standIn: StandIn): Promise<string> {
  // Large files are mostly compressed already, and are passed through without being held in memory.
  const quickly = ['--big-file-threshold=1m', '--depth=0'];
  const args = ['-c', 'pack.compression=0', 'fast-import', '--quiet', '--force', '--done', ...quickly];
  await inClone(args, importStream(standIn));
  return objectId(await inClone(['rev-parse', '--verify', REFS.base]));
}
