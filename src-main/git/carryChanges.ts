import { chmod, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { nulFields, toBytes, toText } from '../common/fileNames.ts';
import { gitBytes } from '../repository/host.ts';
import { placeInClone } from '../repository/hostFiles.ts';
import { look, pathIn } from '../repository/workingTree.ts';
import type { Home } from '../store/home.ts';
import { isBerthsOwn } from '../store/home.ts';
import { isRegular, MODE } from './changes.ts';
import { readBlob } from './objects.ts';
import type { Quarantine } from './quarantine.ts';
import { readAttributes } from './rules.ts';
import { UserFiles } from './userFiles.ts';

/** For those of the paths that the user's git encrypts, a file with the encrypted content. */
async function encryptedCopies(store: Quarantine, prefix: string, paths: string[]) {
  const copies = new Map<string, string>();
  if (![...store.filters.keys()].some((name) => store.guardsSecrets(name))) return copies;
  const attributes = await readAttributes(
    store,
    paths.map((name) => prefix + name),
  );
  const secret = [...attributes]
    .filter(([, { filter }]) => store.guardsSecrets(filter))
    .map(([name]) => name);
  if (secret.length === 0) return copies;
  const folder = await store.newFolder();
  for (const [name, version] of await (await UserFiles.open(store)).read(secret)) {
    if (!version || !isRegular(version.mode)) continue;
    const file = path.join(folder, String(copies.size));
    await writeFile(file, await readBlob(store, version));
    await chmod(file, version.mode === MODE.executable ? 0o755 : 0o644);
    copies.set(name.slice(prefix.length), file);
  }
  return copies;
}

/** Copies the user's uncommitted changes into a new clone. Gives the paths that it wrote. */
export async function carryChanges(
  { home, signal, decrypt }: { home: Home; signal: AbortSignal; decrypt?: boolean },
  store: Quarantine,
  { source, prefix, target }: { source: string; prefix: string; target: string },
): Promise<string[]> {
  const list = async (...args: string[]) => nulFields(await gitBytes(source, args, { signal })).map(toText);
  const changes = [
    'diff-index',
    '-z',
    '--name-status',
    '--no-renames',
    '--relative',
    '--ignore-submodules',
    'HEAD',
  ];
  const [rows, untracked] = await Promise.all([
    list(...changes),
    list('ls-files', '-z', '--others', '--exclude-standard', '--exclude=/node_modules/'),
  ]);
  const changed = rows.filter((_, index) => index % 2 === 1);
  // After `git rm --cached` a file is still on the disk, and may be ignored.
  const deleted = new Set(changed.filter((_, index) => rows[index * 2] === 'D')).difference(
    new Set(untracked),
  );
  // git lists a nested repository as a folder. It is not copied.
  const paths = [...new Set([...changed, ...untracked])].filter(
    (name) => !name.endsWith('/') && !isBerthsOwn(home, path.join(source, name)),
  );
  const encrypted = decrypt ? null : await encryptedCopies(store, prefix, paths);
  const written: string[] = [];
  for (const name of paths) {
    signal.throwIfAborted();
    const stats = deleted.has(name) ? null : await look(source, name);
    if (stats?.isFile() || stats?.isSymbolicLink()) {
      await placeInClone(target, toBytes(name), encrypted?.get(name) ?? pathIn(source, name));
      written.push(name);
    } else if (await look(target, name)) await rm(pathIn(target, name), { recursive: true });
  }
  return written;
}
