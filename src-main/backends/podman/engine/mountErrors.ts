import { existsSync } from 'node:fs';
import { BerthError, messageOf } from '../../../common/errors.ts';
import { WORKSPACE } from '../../../protocol/layout.ts';
import { enginePath } from './paths.ts';
import type { Mount } from './spec.ts';

/** The first is how Podman's own API says it, and the second how the compatible one does. */
const MISSING_SOURCE =
  /statfs (.+): no such file or directory|making volume mountpoint for volume (.+?): mkdir/;

/** A mount's source that this computer has and the engine does not: a Podman machine sees only some folders. */
export function unsharedFolder(
  error: unknown,
  mounts: Mount[],
  platform = process.platform,
  exists: (path: string) => boolean = existsSync,
): BerthError | null {
  const [, first, missing = first] = MISSING_SOURCE.exec(messageOf(error)) ?? [];
  const mount = mounts
    .filter((each) => each.kind === 'folder')
    .find(({ source }) => enginePath(platform, source) === missing);
  if (!mount || !exists(mount.source)) return null;
  return new BerthError('project', `The folder ${mount.source} is not shared with the Podman machine.`, {
    fix: mount.target.startsWith(WORKSPACE)
      ? 'Use a private clone, move the folder into your home folder, or make a machine that shares it with `podman machine init --volume`.'
      : 'Set BERTH_HOME to a folder inside your home folder.',
  });
}

/** Under SELinux, Podman labels each mounted file as a container starts, which it may do only to the user's own. */
export function unlabelledFile(error: unknown): BerthError | null {
  const file = /lsetxattr(?:\(.*?\))? (\/.+): (?:operation not permitted|permission denied)/.exec(
    messageOf(error),
  )?.[1];
  if (!file) return null;
  return new BerthError(
    'project',
    `SELinux cannot label ${file} for the sandbox, since another user owns it.`,
    {
      fix: 'Use a private clone, or make the files yours with `sudo chown -R "$USER" FOLDER`.',
    },
  );
}
