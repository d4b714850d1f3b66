import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import path from 'node:path';
import type { Manifests } from '../../model/environment.ts';

/** The files that decide what a setup installs. */
const MANIFESTS =
  `package.json package-lock.json npm-shrinkwrap.json .npmrc pnpm-lock.yaml pnpm-workspace.yaml yarn.lock
  .yarnrc.yml bun.lock bun.lockb Pipfile .python-version pyproject.toml uv.lock poetry.lock Pipfile.lock
  go.mod go.sum Cargo.toml Cargo.lock Gemfile Gemfile.lock composer.json composer.lock`.split(/\s+/);

const isManifest = (relativePath: string): boolean =>
  MANIFESTS.includes(path.posix.basename(relativePath)) ||
  /(^|\/)requirements[^/]*(\/[^/]+)?\.txt$|^patches\/.+\.patch$/.test(relativePath);

/** Of a larger file, only this much counts. */
const MAX_MANIFEST_BYTES = 128 * 1024 * 1024;

/**
 * Hashes the manifests in some folders of a workspace. This is read on the host, because it decides which
 * container to make; so it takes only regular files, and follows no link.
 */
export async function hashManifests(root: string, folders: string[]): Promise<Manifests> {
  const hashes: Manifests = {};
  const names: string[] = [];
  for (const folder of folders) {
    const entries = await readdir(path.join(root, folder)).catch(() => []);
    names.push(...entries.map((entry) => path.posix.join(folder, entry)).filter(isManifest));
  }
  for (const name of names.sort()) {
    const hash = await hashFile(path.join(root, name), MAX_MANIFEST_BYTES);
    if (hash) hashes[name] = hash;
  }
  return hashes;
}

/** `null` for anything but a regular file. */
export async function hashFile(name: string, maxBytes: number): Promise<string | null> {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  await using file = await open(name, flags).catch(() => null);
  if (!file || !(await file.stat()).isFile()) return null;
  const hash = createHash('sha256');
  for await (const chunk of file.createReadStream({ end: maxBytes, autoClose: false })) hash.update(chunk);
  return hash.digest('hex');
}
