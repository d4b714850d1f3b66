import { readdir } from 'node:fs/promises';
import { nameToBytes, nameToText, nulList } from '../files/names.ts';
import { WORKSPACE } from './layout.ts';
import type { Io } from './op.ts';

/** Never walked, with or without a .gitignore. */
export const UNWALKED = new Set(['.git', 'node_modules', '.venv', '__pycache__']);

/** Yields each folder from `start` down, breadth first, before its files. Paths are `a/b/` and `a/b/c`. */
export async function* walk(start: string, skip = new Set<string>()): AsyncGenerator<string> {
  const folders = [start];
  for (const folder of folders) {
    yield folder;
    const options = { withFileTypes: true, encoding: 'buffer' } as const;
    for (const entry of await readdir(nameToBytes(`${WORKSPACE}/${folder}`), options).catch(() => [])) {
      const name = nameToText(entry.name);
      if (!entry.isDirectory()) yield folder + name;
      else if (!UNWALKED.has(name) && !skip.has(`${folder}${name}/`)) folders.push(`${folder}${name}/`);
    }
  }
}

export const isFolderPath = (path: string): boolean => path === '' || path.endsWith('/');

export const walkOps = {
  async 'files.walk'({ max }: { max: number }, io: Io) {
    const files: string[] = [];
    for await (const path of walk('')) if (!isFolderPath(path) && files.push(path) >= max) break;
    await io.write(nulList(files));
  },
};
