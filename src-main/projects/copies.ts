import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { pathBelow } from '../common/paths.ts';
import type { Home } from '../store/home.ts';
import { isBerthsOwn } from '../store/home.ts';
import { projectFile } from './projectFile.ts';

/** The regular files that the `copy` setting names. One that is not there is left out. */
export async function filesToCopy(home: Home, project: string, names: string[]) {
  const files: { name: string; source: string }[] = [];
  const visit = async (name: string, source: string) => {
    if (isBerthsOwn(home, source) || /(^|\/)\.git(\/|$)/i.test(`${name}/${pathBelow(project, source)}`))
      return;
    const stats = await stat(source);
    if (stats.isFile()) files.push({ name, source });
    if (!stats.isDirectory()) return;
    for (const entry of await readdir(source, { withFileTypes: true })) {
      if (!entry.isSymbolicLink())
        await visit(path.posix.join(name, entry.name), path.join(source, entry.name));
    }
  };
  for (const name of names) {
    const source = await projectFile(project, name);
    if (source) await visit(path.posix.normalize(name), source);
  }
  return files;
}
