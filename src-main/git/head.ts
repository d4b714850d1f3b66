import { on } from 'node:events';
import { constants, watch } from 'node:fs';
import { lstat, open } from 'node:fs/promises';
import path from 'node:path';

/** More than the longest name of a branch. */
const MAX_HEAD_BYTES = 4096;

/** Read as a plain file, and through no link: the host's git must not run in a clone. */
async function readName(gitFolder: string, name: string): Promise<string> {
  for (const folder of [gitFolder, path.dirname(path.join(gitFolder, name))])
    if (!(await lstat(folder).catch(() => null))?.isDirectory()) return '';
  // Windows has no O_NOFOLLOW.
  if (!(await lstat(path.join(gitFolder, name)).catch(() => null))?.isFile()) return '';
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  await using file = await open(path.join(gitFolder, name), flags).catch(() => null);
  if (!file || !(await file.stat()).isFile()) return '';
  const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_HEAD_BYTES));
  return buffer.toString('utf8', 0, bytesRead).trim();
}

/** What a workspace has checked out, in words. `null` where that cannot be told. It needs no sandbox. */
async function describeHead(workspace: string): Promise<string | null> {
  const names = ['HEAD', 'rebase-merge/head-name', 'rebase-apply/head-name'];
  const [head = '', ...rebases] = await Promise.all(
    names.map((name) => readName(path.join(workspace, '.git'), name)),
  );
  const rebased = /^refs\/heads\/(\S+)$/.exec(rebases.join(''))?.[1];
  if (rebased) return `Rebasing ${rebased}`;
  if (/^[0-9a-f]{40,64}$/.test(head)) return `Detached at ${head.slice(0, 7)}`;
  // A repository with reftables has this placeholder.
  return /^ref: refs\/heads\/(?!\.invalid$)(\S+)$/.exec(head)?.[1] ?? null;
}

/** Yields that now, and whenever it changes. */
export async function* followHead(workspace: string, signal?: AbortSignal): AsyncGenerator<string | null> {
  const gitFolder = path.join(workspace, '.git');
  const isFolder = (await lstat(gitFolder).catch(() => null))?.isDirectory();
  const watcher = isFolder ? watch(gitFolder) : null;
  try {
    const changes = watcher && on(watcher, 'change', { signal });
    let last = await describeHead(workspace);
    yield last;
    for await (const [, name] of changes ?? []) {
      const now = /^(HEAD|rebase-\w+)$/.test(name ?? 'HEAD') ? await describeHead(workspace) : last;
      if (now !== last) yield now;
      last = now;
    }
  } finally {
    watcher?.close();
  }
}
