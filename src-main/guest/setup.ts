import { existsSync } from 'node:fs';
import { appendFile, lstat, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { sha256 } from '../common/hash.ts';
import { companionOps } from './companions.ts';
import { imageEnvironment } from './jobs.ts';
import { laptopOps } from './laptop.ts';
import { WORKSPACE } from './layout.ts';
import { TOOLS } from './places.ts';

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
  ...companionOps,
  ...laptopOps,

  /**
   * pnpm would put its store on the workspace's file system. Up to version 10 it shares its variables
   * with npm, which warns of any that it does not know; so it is told in a file of its own.
   */
  async 'setup.prepare'({ home = imageEnvironment().HOME ?? '/' }: { home?: string }) {
    const folder = path.join(home, '.config/pnpm');
    await mkdir(folder, { recursive: true });
    await appendFile(`${folder}/rc`, `\nstore-dir=${TOOLS}/pnpm/store\n`);
  },

  /** Changes whenever a file outside the `skip` folders is written, added or removed. */
  'setup.fingerprint': ({ skip }: { skip: string[] }) =>
    fingerprint(WORKSPACE, new Set(skip.map((folder) => path.join(WORKSPACE, folder)))),

  async 'setup.dropCaches'({ folders }: { folders: string[] }) {
    for (const folder of folders) {
      for (const cache of TOOL_CACHES)
        await rm(path.join(WORKSPACE, folder, cache), { recursive: true, force: true });
      // Before Python 3.13 a virtualenv does not tell git to ignore it.
      if (existsSync(path.join(WORKSPACE, folder, 'pyvenv.cfg')))
        await writeFile(path.join(WORKSPACE, folder, '.gitignore'), '*\n');
    }
  },
};
