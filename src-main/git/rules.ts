import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { nulFields, nulList, toText } from '../common/fileNames.ts';
import { parentsOf, pathBelow } from '../common/paths.ts';
import { look, pathIn } from '../repository/workingTree.ts';
import { isRegular, type Version } from './changes.ts';
import { type Files, filesOf, lines, quotePath, readObjects } from './objects.ts';
import type { Quarantine } from './quarantine.ts';

const RULE_FILES = ['.gitattributes', '.gitignore'];

export const isRuleFile = (name: string): boolean => RULE_FILES.includes(path.posix.basename(name));

export interface Attributes {
  filter: string | null;
  /** git may store it with other line endings than it has. */
  text: boolean;
}

/** Paths come from a sandbox, and on Windows a backslash in one would lead out of the folder. */
async function writeBelow(folder: string, name: string, bytes: Buffer): Promise<void> {
  if (pathBelow(folder, path.join(folder, name)) !== name)
    throw new BerthError('project', `"${name}" cannot be the name of a file on this computer.`);
  await mkdir(pathIn(folder, path.posix.dirname(name)), { recursive: true });
  await writeFile(pathIn(folder, name), bytes);
}

async function writeBlobs(store: Quarantine, folder: string, files: [string, Version][]): Promise<void> {
  const byId = Map.groupBy(files, ([, { id }]) => `${id}`);
  for await (const [id, bytes] of readObjects(store, [...byId.keys()]))
    for (const [name] of byId.get(id) ?? []) await writeBelow(folder, name, bytes);
}

/**
 * The user's ignore rules and attributes, as one of their commits or their working tree has them. git reads these from
 * a working tree, so it is given a scratch one that has nothing else, and nothing that a session wrote.
 */
export class Rules {
  private constructor(
    private readonly store: Quarantine,
    private readonly fill: (folder: string) => Promise<void>,
    /** The variables that make git use these rules. */
    readonly variables: { GIT_WORK_TREE: string },
  ) {}

  static async #make(store: Quarantine, fill: (folder: string) => Promise<void>): Promise<Rules> {
    const folder = await store.newFolder();
    await fill(folder);
    return new Rules(store, fill, { GIT_WORK_TREE: folder });
  }

  /** `changed` replaces some of the commit's files. */
  static async ofCommit(store: Quarantine, commit: string, changed: Files = new Map()): Promise<Rules> {
    const own = [...(await filesOf(store, commit))].filter(([name]) => isRuleFile(name));
    const files = [...new Map([...own, ...changed])].filter((entry): entry is [string, Version] =>
      isRegular(entry[1]?.mode),
    );
    return Rules.#make(store, (folder) => writeBlobs(store, folder, files));
  }

  /** Holds only for these paths. */
  static ofWorkingTree(store: Quarantine, paths: string[]): Promise<Rules> {
    return Rules.#make(store, async (folder) => {
      for (const parent of new Set(['', ...paths.flatMap(parentsOf)])) {
        for (const name of RULE_FILES.map((file) => path.posix.join(parent, file))) {
          if ((await look(store.root, name))?.isFile())
            await writeBelow(folder, name, await readFile(pathIn(store.root, name)));
        }
      }
    });
  }

  async ignored(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const args = ['--no-literal-pathspecs', 'check-ignore', '--no-index', '-z', '--stdin'];
    // The dot keeps a leading colon from being read as pathspec magic.
    const input = nulList(paths.map((name) => `./${name}`));
    const { code, stdout, stderr } = await this.store.try(args, input, this.variables);
    if (code > 1)
      throw new BerthError('project', 'git cannot tell which files it ignores.', { detail: stderr });
    return nulFields(stdout).map((field) => toText(field).replace(/^\.\//, ''));
  }

  attributes(paths: string[]): Promise<Map<string, Attributes>> {
    return readAttributes(this.store, paths, this.variables);
  }

  /** Stores these contents as `git add` would, through the clean filters. Gives the new ids, in order. */
  async clean(files: [string, Version][]): Promise<string[]> {
    if (files.length === 0) return [];
    const folder = await this.store.newFolder();
    await this.fill(folder);
    await writeBlobs(this.store, folder, files);
    const input = lines(files.map(([name]) => quotePath(name)));
    const variables = { GIT_WORK_TREE: folder };
    return (await this.store.text(['hash-object', '-w', '--stdin-paths'], input, variables)).split('\n');
  }
}

/** By the rules of the user's working tree, unless `variables` name another. */
export async function readAttributes(store: Quarantine, paths: string[], variables = {}) {
  const found = new Map<string, Attributes>();
  if (paths.length === 0) return found;
  const args = ['check-attr', '-z', '--stdin', 'filter', 'text', 'eol'];
  const fields = nulFields(await store.bytes(args, nulList(paths), variables));
  paths.forEach((name, index) => {
    // Each path has three rows, of path, attribute and value.
    const [filter = '', text, eol] = [2, 5, 8].map((offset) => fields[index * 9 + offset]);
    found.set(name, {
      filter: ['unspecified', 'unset', 'set'].includes(filter) ? null : toText(filter),
      text: text !== 'unset' && (text !== 'unspecified' || eol !== 'unspecified'),
    });
  });
  return found;
}
