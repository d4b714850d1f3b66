import { readdir } from 'node:fs/promises';
import { nameToBytes, nameToText, nulList } from '../common/fileNames.ts';
import { SKIPPED_FOLDERS } from '../common/skippedFolders.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';

/** Yields each folder from `start` down, breadth first, before its files. Paths are `a/b/` and `a/b/c`. */
export async function* walk(start: string, skip = new Set<string>()): AsyncGenerator<string> {
  const folders = [start];
  for (const folder of folders) {
    yield folder;
    const options = { withFileTypes: true, encoding: 'buffer' } as const;
    for (const entry of await readdir(nameToBytes(`${WORKSPACE}/${folder}`), options).catch(() => [])) {
      const name = nameToText(entry.name);
      if (!entry.isDirectory()) yield folder + name;
      else if (!SKIPPED_FOLDERS.watching.includes(name) && !skip.has(`${folder}${name}/`))
        folders.push(`${folder}${name}/`);
    }
  }
}

export const isFolderPath = (path: string): boolean => path === '' || path.endsWith('/');

export const walkHandlers = {
  async 'files.walk'({ max }, io) {
    const files: string[] = [];
    for await (const path of walk('')) if (!isFolderPath(path) && files.push(path) >= max) break;
    await io.write(nulList(files));
  },
} satisfies Partial<Handlers>;
