import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pathBelow } from '../common/paths.ts';
import type { ProgramOptions } from '../common/process.ts';
import {
  FILTER_FOLDER,
  type Filter,
  type Filters,
  filterOptions,
  guardsSecrets,
  readFilters,
} from '../repository/filters.ts';
import { git, gitBytes, tryGit } from '../repository/host.ts';
import { resolveName } from '../repository/repository.ts';

/** The scratch index is a plain one, whatever the user's is. */
const PLAIN = ['core.splitIndex=false', 'core.sparseCheckout=false', 'core.safecrlf=false'].flatMap(
  (setting) => ['-c', setting],
);

interface Options {
  signal?: AbortSignal;
  /** A sandbox can write to the working tree, so no filter may run there or come from a settings file there. */
  untrustedFiles?: boolean;
  /** A folder in which `savePacks` keeps objects for a later quarantine. */
  saved?: string;
}

type Input = ProgramOptions['input'];
type Variables = Record<string, string>;

/**
 * The user's repository, with a scratch index and a scratch store for new objects. What comes from a
 * sandbox is checked and worked on here, and the repository gains nothing but what `keep` names.
 */
export class Quarantine {
  readonly #settings: string[];

  private constructor(
    readonly root: string,
    readonly scratch: string,
    readonly gitFolder: string,
    /** Shared by all worktrees. */
    readonly commonFolder: string,
    readonly filters: Filters,
    private readonly options: Options,
  ) {
    const inWorkingTree = (file: string) => {
      const name = pathBelow(root, path.resolve(root, file));
      return name !== null && !name.startsWith('.git/');
    };
    const refused = ({ files }: Filter) => files.some(inWorkingTree);
    this.#settings = [...PLAIN, ...filterOptions(filters, options.untrustedFiles ? refused : undefined)];
  }

  static async open(root: string, parent: string, options: Options = {}): Promise<Quarantine> {
    const where = ['--path-format=absolute', '--git-dir', '--git-common-dir', '--git-path', 'objects'];
    const [folders, filters] = await Promise.all([git(root, ['rev-parse', ...where]), readFilters(root)]);
    const [gitFolder = '', commonFolder = '', objects] = folders.split('\n');
    const scratch = await mkdtemp(path.join(parent, 'landing-'));
    for (const name of ['info', 'pack'])
      await mkdir(path.join(scratch, 'objects', name), { recursive: true });
    await writeFile(
      path.join(scratch, 'objects', 'info', 'alternates'),
      `${[objects, ...(options.saved && existsSync(options.saved) ? [options.saved] : [])].join('\n')}\n`,
    );
    return new Quarantine(root, scratch, gitFolder, commonFolder, filters, options);
  }

  get signal(): AbortSignal | undefined {
    return this.options.signal;
  }

  /** Whether the filter of this name does, also where it is not set up, as in a locked repository. */
  guardsSecrets(filter?: string | null): boolean {
    return Boolean(filter && guardsSecrets(filter, this.filters.get(filter)));
  }

  /** A new, empty folder that goes with the quarantine. */
  newFolder(): Promise<string> {
    return mkdtemp(path.join(this.scratch, 'folder-'));
  }

  #call(args: string[], input?: Input, variables: Variables = {}): [string, string[], ProgramOptions] {
    const env = {
      GIT_DIR: this.gitFolder,
      GIT_WORK_TREE: this.root,
      GIT_OBJECT_DIRECTORY: path.join(this.scratch, 'objects'),
      GIT_INDEX_FILE: path.join(this.scratch, 'index'),
      GIT_NO_REPLACE_OBJECTS: '1',
      BERTH_WORK_TREE: this.root,
      [FILTER_FOLDER]: this.options.untrustedFiles ? this.scratch : this.root,
      ...variables,
    };
    return [env.GIT_WORK_TREE, [...this.#settings, ...args], { input, env, signal: this.signal }];
  }

  bytes(args: string[], input?: Input, variables?: Variables): Promise<Buffer> {
    return gitBytes(...this.#call(args, input, variables));
  }

  text(args: string[], input?: Input, variables?: Variables): Promise<string> {
    return git(...this.#call(args, input, variables));
  }

  try(args: string[], input?: Input, variables?: Variables) {
    return tryGit(...this.#call(args, input, variables));
  }

  resolve(name: string): Promise<string | null> {
    return resolveName(this.root, name, this.#call([])[2]);
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.try(['merge-base', '--is-ancestor', older, newer])).code === 0;
  }

  /** Keeps all that was received. */
  async savePacks(): Promise<void> {
    const { saved } = this.options;
    const options = { recursive: true, force: false };
    if (saved) await cp(path.join(this.scratch, 'objects', 'pack'), path.join(saved, 'pack'), options);
  }

  /** Copies a commit, and what it needs, into the user's repository. */
  async keep(commit: string): Promise<void> {
    const list = ['rev-list', '--objects', '--no-object-names', commit, '--not', '--all'];
    const objects = await this.bytes(list);
    if (objects.length === 0) return;
    const pack = await this.bytes(['pack-objects', '--quiet', '--stdout'], objects);
    await git(this.root, ['index-pack', '--strict', '--stdin'], { input: pack, signal: this.signal });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.scratch, { recursive: true, force: true });
  }
}
