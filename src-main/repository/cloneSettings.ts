import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { parseGitSettings, quoted } from '../common/gitConfig.ts';
import { parentsOf } from '../common/paths.ts';
import { git, tryGit } from './host.ts';

/** The settings that decide who commits, and which files are written and how. */
const CARRIED_SETTINGS = String.raw`^(user\.(name|email)|core\.(autocrlf|filemode|sparsecheckout(cone)?))$`;

/** Within `.git`. It stands where the user's global attributes would, below those of the project. */
const ATTRIBUTES_FILE = 'info/global-attributes';

/** The same, as each name's last value. */
export const parseSettings = (listed: string): Map<string, string> => new Map(parseGitSettings(listed));

/** Written as a file, since starting git for each would slow every new session. */
export const settingsText = (settings: Map<string, string>): string =>
  Array.from(settings, ([name, value]) => {
    const [section, key] = name.split('.');
    return `[${section}]\n\t${key} = ${quoted(value)}\n`;
  }).join('');

export const isOn = (value = ''): boolean => /^(true|yes|on|[1-9]\d*)$/i.test(value);

/** Bytes are kept as latin1. Like git, this passes over a file that cannot be read. */
const readRules = async (file: string): Promise<string> =>
  `${(await readFile(file, 'latin1').catch(() => '')).replace(/^\xef\xbb\xbf/, '')}\n`;

/** The ignore rules or attributes that the user has for all their repositories, in latin1. */
async function globalRules(root: string, kind: 'ignore' | 'attributes'): Promise<string> {
  const setting = kind === 'ignore' ? 'core.excludesFile' : 'core.attributesFile';
  const { code, stdout } = await tryGit(root, ['config', '--type=path', '--get', setting]);
  const usual = path.join(process.env.XDG_CONFIG_HOME || path.join(homedir(), '.config'), 'git', kind);
  return readRules(code === 0 ? path.resolve(root, stdout.toString().replace(/\n$/, '')) : usual);
}

/** Rewrites the lines of an ignore or attributes file for a folder below it, given as `a/b/`. */
export function rulesBelow(text: string, folder: string): string {
  if (!folder) return text;
  const below = (parts: string[], names: string[]): string[] => {
    const [[part = '', ...rest], [name, ...deeper]] = [parts, names];
    if (!parts.join('')) return [];
    if (name === undefined || part === '**') {
      const skipping = name === undefined ? [] : names.flatMap((_, index) => below(rest, names.slice(index)));
      return [`/${parts.join('/')}`, ...skipping];
    }
    // git's wildcards match a leading dot too, and Node's do not.
    return path.posix.matchesGlob(`x${name}`, `x${part}`) ? below(rest, deeper) : [];
  };
  const rewritten = text.split(/\r?\n/).flatMap((line) => {
    const [, negation, pattern = '', attributes] = /^(!?)((?:\\.|\S)*)(.*)$/s.exec(line) ?? [];
    // Only a slash before its end ties a pattern to the folder of its file.
    if (line.startsWith('#') || !/\/./.test(pattern)) return line;
    const patterns = below(pattern.replace(/^\//, '').split('/'), folder.split('/').slice(0, -1));
    return patterns.map((each) => negation + each + attributes);
  });
  return rewritten.join('\n');
}

/**
 * Starts a repository that treats files as the user's git does in `source`, though the sandbox has none of their
 * settings. Gives whether their working files have CRLF where a Linux program expects LF.
 */
export async function initLike(source: string, target: string): Promise<{ convertsLineEndings: boolean }> {
  await mkdir(target, { recursive: true });
  const files = ['exclude', 'attributes', 'sparse-checkout'].flatMap((name) => [
    '--git-path',
    `info/${name}`,
  ]);
  const asked = [
    '--show-object-format',
    '--show-prefix',
    '--path-format=absolute',
    '--show-toplevel',
    ...files,
  ];
  const [facts, listed, globalIgnore, globalAttributes] = await Promise.all([
    git(source, ['rev-parse', ...asked]),
    tryGit(source, ['config', '--null', '--get-regexp', CARRIED_SETTINGS]),
    globalRules(source, 'ignore'),
    globalRules(source, 'attributes'),
  ]);
  const [format, named = '', root = '', exclude = '', attributes = '', sparse = ''] = facts.split('\n');
  const prefix = Buffer.from(named).toString('latin1');
  /** The files of that name in the folders above a subfolder, which its clone does not have. */
  const above = async (name: string) => {
    const folders = named ? ['', ...parentsOf(named).slice(0, -1)] : [];
    const texts = folders.map(async (folder, depth) =>
      rulesBelow(await readRules(path.join(root, folder, name)), prefix.split('/').slice(depth).join('/')),
    );
    return (await Promise.all(texts)).join('');
  };

  const settings = parseSettings(listed.stdout.toString());
  const convertsLineEndings = isOn(settings.get('core.autocrlf')) || process.platform === 'win32';
  if (isOn(settings.get('core.autocrlf'))) settings.set('core.autocrlf', 'input');
  if (isOn(settings.get('core.filemode'))) settings.delete('core.filemode');
  if (prefix) settings.delete('core.sparsecheckout');
  settings.set('core.eol', 'lf').set('core.attributesFile', `.git/${ATTRIBUTES_FILE}`);

  // Git for Windows makes no links unless told to. `init` tries one, and writes down if it may not.
  const init = ['init', '--quiet', '--template=', `--object-format=${format}`];
  await git(target, ['-c', 'core.symlinks=true', ...init]);
  const config = path.join(target, '.git', 'config');
  if (!/symlinks = false/.test(await readFile(config, 'utf8'))) settings.set('core.symlinks', 'true');
  await appendFile(config, settingsText(settings));
  await mkdir(path.join(target, '.git', 'info'));
  const ignore = rulesBelow(globalIgnore + (await readRules(exclude)), prefix) + (await above('.gitignore'));
  const written = {
    'info/exclude': `${ignore}/node_modules/\n`,
    'info/attributes': rulesBelow(await readRules(attributes), prefix),
    [ATTRIBUTES_FILE]: rulesBelow(globalAttributes, prefix) + (await above('.gitattributes')),
    ...(isOn(settings.get('core.sparsecheckout')) && { 'info/sparse-checkout': await readRules(sparse) }),
  };
  for (const [name, text] of Object.entries(written))
    await writeFile(path.join(target, '.git', name), text, 'latin1');
  return { convertsLineEndings };
}
