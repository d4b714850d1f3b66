import { useQuery } from '@tanstack/react-query';
import { FileText, Globe, Image, ListChecks } from 'lucide-react';
import { trpc } from '../api/client.ts';
import { remember } from '../api/remembered.ts';
import { showTab } from '../navigation/navigation.ts';

export const ARTIFACT_FACES = {
  report: { icon: FileText, label: 'Report' },
  plan: { icon: ListChecks, label: 'Plan' },
  image: { icon: Image, label: 'Image' },
  html: { icon: Globe, label: 'Page' },
};

export const useArtifacts = (id: string) => useQuery(trpc.agent.artifacts.queryOptions({ id })).data ?? [];

export const useHasArtifacts = (sessionId: string): boolean => useArtifacts(sessionId).length > 0;

/** By its title, so that a new version takes its place. */
export function showArtifact(sessionId: string, title: string): void {
  remember(`${sessionId}/artifact`, title);
  showTab(sessionId, 'artifacts');
}
