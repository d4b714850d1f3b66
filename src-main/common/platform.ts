import path from 'node:path';

/** Where the installers of Podman, git, Git LFS and `gh` put them. scripts/setup/programs.mjs has the same list. */
export function installFolders(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): string[] {
  if (platform === 'darwin')
    return ['/opt/podman/bin', '/opt/homebrew/bin', '/usr/local/bin', '/opt/local/bin'];
  if (platform !== 'win32') return [];
  const below = (folder: string | undefined, ...names: string[]) =>
    folder ? names.map((name) => path.win32.join(folder, name)) : [];
  return [
    ...below(env.ProgramFiles, 'Podman', 'RedHat\\Podman', 'Git\\cmd', 'GitHub CLI'),
    ...below(env.LOCALAPPDATA, 'Programs\\Podman', 'Programs\\Git\\cmd'),
  ];
}

/** The variables to set so that Berth, and the git and Podman that it starts, find the right programs by name. */
export function lookupVariables(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): Record<string, string> {
  const { delimiter } = platform === 'win32' ? path.win32 : path.posix;
  // An app started from the Dock has a bare PATH, and an installer's change reaches only shells opened after it.
  const known = env.PATH ? env.PATH.split(delimiter) : [];
  const missing = installFolders(platform, env).filter((folder) => !known.includes(folder));
  return {
    ...(missing.length > 0 && { PATH: [...known, ...missing].join(delimiter) }),
    // Windows looks in the working folder first, where a project could have a git.exe or gh.exe of its own.
    ...(platform === 'win32' && { NoDefaultCurrentDirectoryInExePath: '1' }),
  };
}

/** Each entry point calls this before it starts any program. */
export function prepareProgramLookup(): void {
  Object.assign(process.env, lookupVariables(process.platform, process.env));
}

/** How to show an address in the user's browser. Other users can read a command's arguments, and not its input. */
export function browserCommand(platform: NodeJS.Platform, url: string): { argv: string[]; input?: string } {
  if (platform === 'darwin') return { argv: ['osascript'], input: `open location ${JSON.stringify(url)}` };
  return {
    argv: platform === 'win32' ? ['rundll32', 'url.dll,FileProtocolHandler', url] : ['xdg-open', url],
  };
}

/** An AppImage's launcher switches Chromium's sandbox off, unasked, where the system refuses user namespaces. */
export const lostItsSandbox = (env: NodeJS.ProcessEnv, argv: string[], uid: number | undefined): boolean =>
  Boolean(env.APPIMAGE) && argv.includes('--no-sandbox') && uid !== 0;
