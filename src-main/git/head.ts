import type { Session } from '../model/session.ts';
import type { Workspaces } from '../sandbox/backend.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** What a workspace has checked out, in words. `null` where that cannot be told. It needs no sandbox. */
async function describeHead(workspaces: Workspaces, session: Session): Promise<string | null> {
  const names = ['HEAD', 'rebase-merge/head-name', 'rebase-apply/head-name'];
  const [head = '', ...rebases] = await Promise.all(
    names.map((name) => workspaces.readGitFile(session, name)),
  );
  const rebased = /^refs\/heads\/(\S+)$/.exec(rebases.join(''))?.[1];
  if (rebased) return `Rebasing ${rebased}`;
  if (/^[0-9a-f]{40,64}$/.test(head)) return `Detached at ${head.slice(0, 7)}`;
  // A repository with reftables has this placeholder.
  return /^ref: refs\/heads\/(?!\.invalid$)(\S+)$/.exec(head)?.[1] ?? null;
}

/** Yields that now, and whenever it changes. */
export async function* followHead(
  { backend: { workspaces }, session }: Sandbox,
  signal?: AbortSignal,
): AsyncGenerator<string | null> {
  let last: string | null | undefined;
  for await (const name of workspaces.watchGitFolder(session, signal)) {
    if (!/^(HEAD|rebase-\w+)$/.test(name ?? 'HEAD')) continue;
    const now = await describeHead(workspaces, session);
    if (now !== last) yield now;
    last = now;
  }
}
