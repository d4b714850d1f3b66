import { BerthError } from '../../../common/errors.ts';

/** A path of this computer as the engine sees it. On Windows, the machine has each drive below /mnt. */
export function enginePath(platform: NodeJS.Platform, hostPath: string): string {
  if (platform !== 'win32') return hostPath;
  const [, drive, rest = ''] = /^(?:\\\\\?\\)?([a-z]):[\\/](.*)$/is.exec(hostPath) ?? [];
  if (drive) return `/mnt/${drive.toLowerCase()}/${rest.replaceAll('\\', '/')}`;
  throw new BerthError(
    'project',
    `The Podman machine cannot mount ${hostPath}, which is on no local drive.`,
    {
      fix: 'Use a private clone, with BERTH_HOME on a drive such as C:.',
    },
  );
}

/** Whether a path of the engine's lies in a folder that a Podman machine on macOS or Windows shares by default. */
export const isSharedByDefault = (path: string): boolean => /^\/(Users|private|mnt\/c\/Users)\//.test(path);
