import { lstat, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { sha256 } from '../common/hash.ts';
import { WORKSPACE } from './layout.ts';

/** Tools rename these folders, which an overlay refuses for folders of its lower layer. */
const TOOL_CACHES = ['.cache', '.vite', '.vite-temp', '.vitest', '.tmp'];

async function fingerprint(folder: string, skip: Set<string>): Promise<string> {
  const entries = await readdir(folder, { withFileTypes: true });
  const parts = await Promise.all(
    entries.map(async (entry) => {
      const file = path.join(folder, entry.name);
      if (skip.has(file)) return '';
      // A name that is not UTF-8 cannot be looked up by its text; its being there still counts.
      const state = entry.isDirectory()
        ? fingerprint(file, skip)
        : lstat(file).then(({ ctimeMs }) => ctimeMs);
      return `${entry.name}/${await state.catch(() => '')}`;
    }),
  );
  return sha256(parts.sort().join('\0'));
}

export const setupOps = {
  /** Changes whenever a file outside the `skip` folders is written, added or removed. */
  'setup.fingerprint': ({ skip }: { skip: string[] }) =>
    fingerprint(WORKSPACE, new Set(skip.map((folder) => path.join(WORKSPACE, folder)))),

  async 'setup.dropCaches'({ folders }: { folders: string[] }) {
    for (const folder of folders) {
      for (const cache of TOOL_CACHES)
        await rm(path.join(WORKSPACE, folder, cache), { recursive: true, force: true });
    }
  },
};
