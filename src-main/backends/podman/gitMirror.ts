import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { nullIfMissing } from '../../common/errors.ts';
import { parseGitSettings } from '../../common/gitConfig.ts';
import type { Mount } from './engine/spec.ts';
import { configWithoutSecrets, withoutUrlSecrets } from './gitSecrets.ts';

/** Large, free of credentials, and never replaced by git: these are mounted, not copied. */
const MOUNTED = ['objects', 'refs', 'reftable', 'lfs/objects'];
/** By their path in a git folder. All else, such as hooks, keys and backups of the configuration, is left out. */
const COPIED =
  /^((?!FETCH)(\w+_)?HEAD|index|sharedindex\.\w+|packed-refs|shallow|commondir|gitdir|locked|MERGE_MODE|(info|reftable)\/[^/]+|rebase-(merge|apply)\/(head-name|onto|orig-head|interactive|rebasing|applying))$/;
/** These record the URLs that were fetched from. */
const FILTERED = /^(FETCH_HEAD|MERGE_MSG|logs\/HEAD|logs\/refs\/stash)$/;
const CONFIG = /^config(\.worktree)?$/;
const ENTERED = /^(info|reftable|logs|logs\/refs|lfs|rebase-(merge|apply)|(modules|worktrees)(\/.+)?)$/;

/**
 * What a sandbox in place sees of a git folder: a copy of its small files without their credentials, with its objects
 * and refs mounted into it. Covering only the configuration would not last, because git replaces that file on each
 * change, which detaches a mount. Everything is synchronous, so that it can run before each call into the sandbox.
 */
export class GitMirror {
  /** The folders of the source that are mirrored, in which any change is a reason to sync. */
  watched: string[] = [];
  /** Relative paths. */
  #mounted: string[] = [];
  readonly #stamps = new Map<string, string>();

  constructor(
    readonly source: string,
    readonly folder: string,
  ) {}

  /** A writable mirror must never be synced again, since the sandbox may have put links in it. */
  mounts(target: string, readOnly: boolean): Mount[] {
    this.sync();
    return [
      { kind: 'folder', source: this.folder, target, readOnly },
      ...this.#mounted.map(
        (name): Mount => ({
          kind: 'folder',
          source: path.join(this.source, name),
          target: path.posix.join(target, name),
          readOnly: true,
        }),
      ),
    ];
  }

  /** Changes when a container needs other mounts, as after a submodule was added. */
  get layout(): string {
    return this.#mounted.filter((name) => !name.endsWith('lfs/objects')).join('\0');
  }

  sync(): void {
    const found = { watched: [] as string[], mounted: [] as string[] };
    /** `inGit` is the folder's path within the nearest git folder, such as a submodule's. */
    const visit = (folder: string, inGit: string, ownsObjects: boolean) => {
      const entries =
        attempt(() => fs.readdirSync(path.join(this.source, folder), { withFileTypes: true })) ?? [];
      const isGitFolder =
        folder === '' ||
        (/^(modules|worktrees)\//.test(inGit) && entries.some(({ name }) => name === 'HEAD'));
      const hasObjects = isGitFolder ? entries.some(({ name }) => name === 'objects') : ownsObjects;
      const kept = new Set(isGitFolder ? ['hooks'] : []);
      const copy = path.join(this.folder, folder);
      fs.mkdirSync(isGitFolder ? path.join(copy, 'hooks') : copy, { recursive: true });
      found.watched.push(path.join(this.source, folder));
      for (const entry of entries) {
        const [name, role] = [
          path.posix.join(folder, entry.name),
          path.posix.join(isGitFolder ? '' : inGit, entry.name),
        ];
        if (entry.isDirectory() && hasObjects && MOUNTED.includes(role)) {
          fs.mkdirSync(path.join(this.folder, name), { recursive: true });
          found.mounted.push(name);
        } else if (entry.isDirectory() && ENTERED.test(role)) visit(name, role, hasObjects);
        else if (entry.isFile() && [COPIED, FILTERED, CONFIG].some((each) => each.test(role)))
          this.#copy(name, role);
        else continue;
        kept.add(entry.name);
      }
      for (const name of fs.readdirSync(copy))
        if (!kept.has(name)) fs.rmSync(path.join(copy, name), { recursive: true, force: true });
    };
    visit('', '', false);
    this.watched = found.watched;
    this.#mounted = found.mounted.sort();
  }

  #copy(name: string, role: string): void {
    const [from, to] = [path.join(this.source, name), path.join(this.folder, name)];
    const stats = fs.lstatSync(from, { throwIfNoEntry: false });
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (!stats || (this.#stamps.get(name) === stamp && fs.existsSync(to))) return;
    const bytes = attempt(() => fs.readFileSync(from));
    if (!bytes) return;
    const contents = CONFIG.test(role)
      ? configWithoutSecrets(parseConfig(bytes))
      : FILTERED.test(role)
        ? Buffer.from(withoutUrlSecrets(bytes.toString('latin1')), 'latin1')
        : bytes;
    fs.writeFileSync(`${to}.new`, contents);
    // git compares the time of the index with those of the files that it lists. Never later, or an edit is missed.
    fs.utimesSync(`${to}.new`, stats.atime, Math.floor(stats.mtimeMs) / 1000);
    fs.renameSync(`${to}.new`, to);
    this.#stamps.set(name, stamp);
  }
}

/** git may remove a file at any moment. */
function attempt<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    return nullIfMissing(error);
  }
}

/** Reading from standard input, git follows no include and runs nothing. Without git, nothing is shown. */
function parseConfig(input: Buffer) {
  const { stdout } = spawnSync('git', ['config', '--file', '-', '--list', '--null'], {
    input,
    cwd: path.parse(process.cwd()).root,
    encoding: 'utf8',
    windowsHide: true,
  });
  return parseGitSettings(stdout ?? '');
}
