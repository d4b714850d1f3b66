import { lstat, readdir } from 'node:fs/promises';
import path from 'node:path';

export const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Sizes only, and no link is followed, so this is safe on a folder that a sandbox has. */
export async function folderBytes(folder: string, skip?: string): Promise<number> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const files = entries.filter((entry) => entry.isFile());
  let total = sum(
    await Promise.all(
      files.map(({ name }) =>
        lstat(path.join(folder, name)).then(
          ({ size }) => size,
          () => 0,
        ),
      ),
    ),
  );
  for (const entry of entries) {
    if (entry.isDirectory() && entry.name !== skip) total += await folderBytes(path.join(folder, entry.name));
  }
  return total;
}
