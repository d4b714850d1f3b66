import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';

/** The files that decide what a setup installs. */
const MANIFESTS =
  `package.json package-lock.json npm-shrinkwrap.json .npmrc pnpm-lock.yaml pnpm-workspace.yaml yarn.lock
  .yarnrc.yml bun.lock bun.lockb requirements.txt requirements-dev.txt pyproject.toml uv.lock poetry.lock Pipfile.lock
  go.mod go.sum Cargo.toml Cargo.lock Gemfile Gemfile.lock composer.json composer.lock`.split(/\s+/);

/** Of a larger file, only this much counts. */
const MAX_MANIFEST_BYTES = 128 * 1024 * 1024;

export type Manifests = Record<string, string>;

/**
 * Hashes the manifests at a workspace's root. This is read on the host, because it decides which
 * container to make; so it takes only regular files, directly in the root, and follows no link.
 */
export async function hashManifests(root: string): Promise<Manifests> {
  const hashes: Manifests = {};
  for (const name of MANIFESTS) {
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    await using file = await open(path.join(root, name), flags).catch(() => null);
    if (!file || !(await file.stat()).isFile()) continue;
    const hash = createHash('sha256');
    for await (const chunk of file.createReadStream({ end: MAX_MANIFEST_BYTES, autoClose: false }))
      hash.update(chunk);
    hashes[name] = hash.digest('hex');
  }
  return hashes;
}

export function changedManifests(before: Manifests, now: Manifests): string[] {
  return Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
}
