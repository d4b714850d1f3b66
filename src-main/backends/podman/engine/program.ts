import { accessSync, constants } from 'node:fs';
import path from 'node:path';
import { BerthError } from '../../../common/errors.ts';
import { installFolders } from '../../../common/platform.ts';

/** An app started from the Dock or the Start menu has a bare PATH, so the installers' folders count too. */
export function podmanCandidates(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): string[] {
  const paths = platform === 'win32' ? path.win32 : path.posix;
  const onPath = (env.PATH ?? '').split(paths.delimiter).filter((folder) => paths.isAbsolute(folder));
  const program = platform === 'win32' ? 'podman.exe' : 'podman';
  return [...onPath, ...installFolders(platform, env)].map((folder) => paths.join(folder, program));
}

const INSTALL: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'Install it with `brew install podman`, or from podman.io.',
  win32: 'Install it with `winget install RedHat.Podman`, or from podman.io.',
};

export function findPodman(): string {
  for (const candidate of podmanCandidates(process.platform, process.env)) {
    try {
      accessSync(candidate, constants.X_OK);
      return candidate;
    } catch {
      // Not here; try the next folder.
    }
  }
  throw new BerthError('engine', 'Podman is not installed.', {
    fix:
      INSTALL[process.platform] ?? 'Install it with `sudo apt install podman` or `sudo dnf install podman`.',
  });
}
