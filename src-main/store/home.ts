import { lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import envPaths from 'env-paths';
import { BerthError } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';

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
  const data = realpathSync(named);
  return { data, named, id: sha256(data).slice(0, 8), runtime: runtimeFolder() };
}

export const sessionFolder = (home: Home, sessionId: string): string =>
  path.join(home.data, 'sessions', sessionId);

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
  return realpathSync(folder);
}
