import { useQuery } from '@tanstack/react-query';
import { GitPullRequestArrow } from 'lucide-react';
import { api, type Session, trpc } from '../api/client.ts';
import type { ToolbarAction } from '../commands/toolbarAction.ts';

/** Read on the host, so it wakes nothing. A remote may be added at any time in the user's own terminal. */
export const useRemote = (id: string) =>
  useQuery({ ...trpc.git.remote.queryOptions({ id }), staleTime: 10_000 }).data;

export async function openGithub(id: string): Promise<void> {
  window.open(await api.git.githubPage.mutate({ id }), '_blank', 'noopener');
}

export function useGitActions({ id }: Session): ToolbarAction[] {
  return useRemote(id)?.github
    ? [{ id: 'git.github', label: 'Open on GitHub', icon: GitPullRequestArrow, run: () => openGithub(id) }]
    : [];
}
