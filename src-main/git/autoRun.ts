import path from 'node:path';
import { tryGit } from '../repository/host.ts';
import { isRegular, MODE, type Sides, type Version } from './changes.ts';
import type { RepositoryChanges } from './work.ts';

/** A changed file that the user's computer may run without being asked to. */
export interface AutoRun {
  path: string;
  why: string;
}

/** Each is matched against the end of a path, from the start of a name, in any letter case. */
const RULES: [why: string, names: string][] = [
  ['git may take its folder for a repository, and obey the settings there', 'HEAD'],
  [
    'git may run it as a hook',
    String.raw`\.(husky|githooks|git-hooks|hooks|lefthook)/.+|\.?lefthook(-local)?\.\w+|\.pre-commit-config\.ya?ml|\.(huskyrc|lintstagedrc|simple-git-hooks)(\.\w+)?|lint-staged\.config\.\w+|\.overcommit\.yml`,
  ],
  ['it chooses what git runs or fetches', String.raw`\.git(attributes|modules|config)|\.lfsconfig`],
  [
    'your editor may run what it names',
    String.raw`\.vscode/(tasks|settings|launch|mcp)\.json|[^/]+\.code-workspace|\.(idea|run|zed|devcontainer)/.+|\.devcontainer\.json|\.(exrc|nvimrc|vimrc|nvim\.lua|dir-locals\.el)`,
  ],
  [
    'your editor may load it to check or format code',
    String.raw`(eslint|prettier)\.config\.\w+|\.(eslintrc|prettierrc)\.[cm]?js`,
  ],
  [
    'a coding agent may run what it names',
    String.raw`\.mcp\.json|\.(claude|cursor|gemini|codex)/(settings[^/]*|hooks[^/]*|mcp\.json|config\.toml|hooks/.+)`,
  ],
  [
    'your shell may load it in this folder',
    String.raw`\.envrc(\.\w+)?|\.?mise(\.\w+)?\.toml|\.autoenv(\.zsh)?|(shell|flake)\.nix`,
  ],
  [
    'a package manager runs or obeys it on install',
    String.raw`\.npmrc|\.yarnrc(\.yml)?|\.yarn/(plugins|releases)/.+|\.pnpmfile\.[cm]js|binding\.gyp|setup\.py|build\.rs|\.cargo/config(\.toml)?|Gemfile|extconf\.rb|(pre|post)?install\.(sh|[cm]?js|py|ps1)`,
  ],
  ['CI runs it after a push', String.raw`\.github/(workflows|actions)/.+|\.gitlab-ci\.yml`],
];
const PATTERNS = RULES.map(([why, names]) => ({ why, pattern: new RegExp(`(^|/)(${names})$`, 'is') }));

export const whyItMayRun = (file: string): string | undefined =>
  PATTERNS.find(({ pattern }) => pattern.test(file))?.why;

const INSTALL_SCRIPT = /^((pre|post)?(install|prepare)|prepublish|dependencies)$/;
const HOOK_KEYS = ['husky', 'simple-git-hooks', 'lint-staged'];
/** The settings whose values name programs or files of settings. */
const NAMING_SETTINGS = String.raw`^(core\.(hookspath|fsmonitor|sshcommand)|include\.path|(filter|diff|merge)\..*\.(clean|smudge|process|command|textconv|driver))$`;

/** The commands of a package.json that run on install or in a git hook, by name. */
export function automaticScripts(json: string): Record<string, string> {
  try {
    const manifest = JSON.parse(json.replace(/^\ufeff/, ''));
    const scripts = Object.entries(manifest.scripts ?? {}).filter(([name]) => INSTALL_SCRIPT.test(name));
    const hooks = HOOK_KEYS.filter((key) => key in manifest).map((key) => [key, manifest[key]]);
    return Object.fromEntries([...scripts, ...hooks].map(([name, value]) => [name, JSON.stringify(value)]));
  } catch {
    return {};
  }
}

/** The words of commands, as the paths that they would be. */
const pathsIn = (commands: string[], folder: string) =>
  commands
    .flatMap((command) => command.split(/[\s"';&|=]+/))
    .filter(Boolean)
    .map((word) => path.posix.join(folder, word).replace(/\/$/, ''));

/** By paths of the user's repository. */
export async function findAutoRuns(work: RepositoryChanges, changes: Map<string, Sides>): Promise<AutoRun[]> {
  const { store, tip, prefix } = work.incoming;
  const read = async (version: Version | null) =>
    version?.id ? store.text(['cat-file', 'blob', version.id]) : '';

  const settings = (await tryGit(store.root, ['config', '--null', '--get-regexp', NAMING_SETTINGS])).stdout
    .toString()
    .split('\0');
  const values = settings.map((row) => row.slice(row.indexOf('\n') + 1).replace(`${store.root}/`, ''));
  const byGit = [...pathsIn(values, '.'), ...pathsIn(values, '.git')];
  const manifest = await store.try(['cat-file', 'blob', `${tip.id}:package.json`]);
  const byInstall = pathsIn(Object.values(automaticScripts(manifest.stdout.toString())), prefix);

  async function why(file: string, { before, after }: Sides): Promise<string | undefined> {
    if (byGit.some((named) => file === named || file.startsWith(`${named}/`)))
      return 'your git settings run it';
    if (byInstall.includes(file)) return 'an install script runs it';
    if (after?.mode === MODE.link) {
      const target = await read(after);
      const reached = path.posix.join(path.posix.dirname(file), target);
      if (target.startsWith('/') || /^(\.\.|\.git)(\/|$)/i.test(reached)) return `it is a link to ${target}`;
      return whyItMayRun(file) ?? whyItMayRun(`${file}/settings.json`);
    }
    if (path.posix.basename(file) !== 'package.json' || !isRegular(after?.mode)) return whyItMayRun(file);
    const [old, fresh] = [
      automaticScripts(isRegular(before?.mode) ? await read(before) : ''),
      automaticScripts(await read(after)),
    ];
    const names = Object.keys(fresh).filter((name) => fresh[name] !== old[name]);
    return names.length > 0 ? `${names.join(' and ')} will run on install or commit` : undefined;
  }

  const found: AutoRun[] = [];
  for (const [file, change] of changes) {
    const reason = change.after && (await why(file, change));
    if (reason) found.push({ path: file, why: reason });
  }
  return found;
}
