import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, win32 } from 'node:path';

/** Where the installers of Podman, git, Git LFS and `gh` put them. src-main/common/platform.ts has the same list. */
export function installFolders(platform, env) {
  if (platform === 'darwin')
    return ['/opt/podman/bin', '/opt/homebrew/bin', '/usr/local/bin', '/opt/local/bin'];
  const folders = {
    ProgramFiles: ['Podman', 'RedHat\\Podman', 'Git\\cmd', 'GitHub CLI'],
    LOCALAPPDATA: ['Programs\\Podman', 'Programs\\Git\\cmd'],
  };
  return Object.entries(platform === 'win32' ? folders : {}).flatMap(([variable, names]) =>
    env[variable] ? names.map((name) => win32.join(env[variable], name)) : [],
  );
}

export function isExecutable(path, platform = process.platform) {
  try {
    accessSync(path, constants.X_OK);
    // winget.exe is an App Execution Alias, on which `stat` fails.
    return platform === 'win32' || statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The full path of a program on PATH, or undefined. */
export function which(name, searchPath = process.env.PATH ?? '') {
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  return searchPath
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, file))
    .find((path) => isExecutable(path));
}

export function putFirstOnPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH ?? ''}`;
}
