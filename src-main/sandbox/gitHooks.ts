import { parseGitSettings } from '../common/gitConfig.ts';
import type { Hooks } from '../model/environment.ts';
import type { Handle } from './handle.ts';
import { placeEntry, readEntry } from './workspaceFiles.ts';
import { gitInside, tryGitInside } from './workspaceGit.ts';

/** More than this is not a set of hooks, and setup runs again instead. */
const MAX_HOOK_FILES = 100;
const MAX_HOOK_BYTES = 64 * 1024;

type GitSettings = Map<string, string[]>;

/** The repository's own settings. Empty where there is no repository. */
export async function readGitSettings(handle: Handle, signal: AbortSignal): Promise<GitSettings> {
  const { stdout } = await tryGitInside(handle, ['config', '--local', '--list', '--null'], { signal });
  const settings: GitSettings = new Map();
  for (const [name, value] of parseGitSettings(stdout.toString()))
    settings.set(name, [...(settings.get(name) ?? []), value]);
  return settings;
}

/** `null` if they are too many or too large to keep. */
export async function recordHooks(
  handle: Handle,
  before: GitSettings,
  after: GitSettings,
  paths: string[],
): Promise<Hooks | null> {
  if (paths.length > MAX_HOOK_FILES) return null;
  const files: Hooks['files'] = [];
  for (const path of paths) {
    const entry = await readEntry(handle, path, MAX_HOOK_BYTES).catch(() => null);
    if (!entry) return null;
    files.push({ path, link: entry.link, mode: entry.mode, base64: entry.bytes.toString('base64') });
  }
  const settings = [...after].filter(([name, values]) => values.join('\0') !== before.get(name)?.join('\0'));
  return { settings, files };
}

export async function placeHooks(handle: Handle, { settings, files }: Hooks): Promise<void> {
  for (const { path, link, mode, base64 } of files)
    await placeEntry(handle, path, { link, mode, bytes: Buffer.from(base64, 'base64') });
  for (const [name, values] of settings) {
    for (const [index, value] of values.entries())
      await gitInside(handle, [
        'config',
        '--local',
        index === 0 ? '--replace-all' : '--add',
        '--',
        name,
        value,
      ]);
  }
}
