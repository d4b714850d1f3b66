import { chmodSync, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import envPaths from 'env-paths';
import { BerthError, messageOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { pathBelow } from '../common/paths.ts';

/** Where one Berth keeps its things. Paths are real, with no symlink in them. */
export interface Home {
  /** The data folder. It holds the lease too. */
  data: string;
  /** The data folder as it was named, before symlinks. */
  named: string;
  /** Short and stable; part of the names of what Berth makes in Podman. */
  id: string;
  /** A private folder with a short path, for sockets. */
  runtime: string;
}

export function openHome(): Home {
  const named = path.resolve(process.env.BERTH_HOME || envPaths('berth', { suffix: '' }).data);
  mkdirSync(path.join(named, 'lease'), { recursive: true, mode: 0o700 });
  // Only the native one settles letter case and Windows' short names, as is done for a project's path.
  const data = realpathSync.native(named);
  makePrivate(data);
  return { data, named, id: sha256(data).slice(0, 8), runtime: runtimeFolder() };
}

export const lockFile = (home: Home): string => path.join(home.data, 'lease', 'lock');

export const sessionFolder = (home: Home, sessionId: string): string =>
  path.join(home.data, 'sessions', sessionId);

/** The folder may be older than Berth, or a copy. It holds code, chats and keys. */
function makePrivate(folder: string): void {
  if (process.platform === 'win32' || (statSync(folder).mode & 0o077) === 0) return;
  try {
    chmodSync(folder, 0o700);
  } catch (error) {
    throw new BerthError('failed', `Other users can open ${folder}, and Berth cannot change that.`, {
      detail: messageOf(error),
      fix: 'Set BERTH_HOME to a folder of your own.',
    });
  }
}

function runtimeFolder(): string {
  const uid = process.getuid?.();
  const folder = path.join(process.env.XDG_RUNTIME_DIR || tmpdir(), `berth-${uid ?? 'run'}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // The temporary folder is shared, so somebody else may have made this name first.
  const found = lstatSync(folder);
  if (uid !== undefined && (!found.isDirectory() || found.uid !== uid || found.mode & 0o077)) {
    throw new BerthError('failed', `${folder} is not a private folder of yours.`, {
      fix: 'Remove it, or set XDG_RUNTIME_DIR to a folder that only you can open.',
    });
  }
  return realpathSync.native(folder);
}

export const isBerthsOwn = (home: Home, file: string): boolean =>
  [home.data, home.runtime].some((folder) => pathBelow(folder, file) !== null);

export const cloneFolder = (home: Home, sessionId: string): string =>
  path.join(sessionFolder(home, sessionId), 'workspace');
