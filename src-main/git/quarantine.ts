import { createReadStream } from 'node:fs';
import { mkdir, mkdtemp, open, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import type { ProgramOptions } from '../common/process.ts';
import type { Handle } from '../sandbox/handle.ts';
import { git, gitBytes, tryGit } from './host.ts';
import { gitCommand, gitFailure } from './inside.ts';
import { resolveName } from './repository.ts';

/** Compressed, for one landing. */
const MAX_PACK_BYTES = 1024 ** 3;

/** The scratch index is a plain one, whatever the user's is. */
const PLAIN = ['core.splitIndex=false', 'core.sparseCheckout=false', 'core.safecrlf=false'].flatMap(
  (setting) => ['-c', setting],
);

/**
 * The user's repository, with a scratch index and a scratch store for new objects. What comes from a
 * sandbox is checked and worked on here, and the repository gains nothing but what `keep` names.
 */
export class Quarantine {
  private constructor(
    readonly root: string,
    readonly scratch: string,
  ) {}

  static async open(root: string, parent: string): Promise<Quarantine> {
    const objects = await git(root, ['rev-parse', '--path-format=absolute', '--git-path', 'objects']);
    const scratch = await mkdtemp(path.join(parent, 'landing-'));
    for (const name of ['info', 'pack'])
      await mkdir(path.join(scratch, 'objects', name), { recursive: true });
    await writeFile(path.join(scratch, 'objects', 'info', 'alternates'), `${objects}\n`);
    return new Quarantine(root, scratch);
  }

  #options(input?: ProgramOptions['input'], env?: Record<string, string>): ProgramOptions {
    const [objects, index] = ['objects', 'index'].map((name) => path.join(this.scratch, name));
    return {
      input,
      env: { GIT_OBJECT_DIRECTORY: objects, GIT_INDEX_FILE: index, GIT_NO_REPLACE_OBJECTS: '1', ...env },
    };
  }

  bytes(args: string[], input?: ProgramOptions['input']): Promise<Buffer> {
    return gitBytes(this.root, [...PLAIN, ...args], this.#options(input));
  }

  text(args: string[], input?: ProgramOptions['input'], env?: Record<string, string>): Promise<string> {
    return git(this.root, [...PLAIN, ...args], this.#options(input, env));
  }

  try(args: string[], input?: ProgramOptions['input']) {
    return tryGit(this.root, [...PLAIN, ...args], this.#options(input));
  }

  resolve(name: string): Promise<string | null> {
    return resolveName(this.root, name, this.#options());
  }

  /** Takes objects from a sandbox as a pack, which is data only. git refuses a broken one, or a path like `.git`. */
  async receive(handle: Handle, folder: string, revisions: string[]): Promise<void> {
    const file = path.join(this.scratch, 'incoming');
    let [size, stderr] = [0, ''];
    {
      await using pack = await open(file, 'w');
      const code = await handle.run(
        gitCommand(['git', 'pack-objects', '--quiet', '--revs', '--stdout'], { folder }),
        {
          body: Buffer.from(`${revisions.join('\n')}\n`),
          onOutput(chunk, stream) {
            if (stream === 'stderr') return (stderr = (stderr + chunk).slice(-4000));
            size += chunk.length;
            if (size <= MAX_PACK_BYTES) return pack.writeFile(chunk);
            throw new BerthError(
              'too-large',
              `The session's work is over ${MAX_PACK_BYTES / 1024 ** 3} GB.`,
              { fix: 'Ignore or delete its largest files.' },
            );
          },
        },
      );
      if (code !== 0) throw gitFailure({ code, stdout: Buffer.alloc(0), stderr });
    }
    const checked = await this.try(['index-pack', '--strict', '--stdin'], createReadStream(file));
    if (checked.code !== 0) {
      throw new BerthError('failed', "git refuses the session's commits, so nothing was landed.", {
        detail: checked.stderr,
      });
    }
  }

  /** Copies a commit, and what it needs, into the user's repository. */
  async keep(commit: string): Promise<void> {
    const objects = await this.bytes([
      'rev-list',
      '--objects',
      '--no-object-names',
      commit,
      '--not',
      '--all',
    ]);
    if (objects.length === 0) return;
    const pack = await this.bytes(['pack-objects', '--quiet', '--stdout'], objects);
    await git(this.root, ['index-pack', '--stdin'], { input: pack });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.scratch, { recursive: true, force: true });
  }
}
