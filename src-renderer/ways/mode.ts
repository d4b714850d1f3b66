import { useQuery } from '@tanstack/react-query';
import { History, MonitorSmartphone, Split } from 'lucide-react';
import type { ComparisonKind } from '../../src-main/model/comparison.ts';
import { api, type Outputs, trpc } from '../api/client.ts';
import { recall, remember, useRemembered } from '../api/remembered.ts';
import { attempt } from '../ui/toasts.tsx';

export type Mode = ComparisonKind | 'sizes';
export type Comparison = NonNullable<Outputs['ways']['get']>;
export type Way = Comparison['ways'][number];

export const MODES = [
  { value: 'ways', label: 'Ways', icon: Split, hint: 'One message, answered several ways' },
  {
    value: 'before',
    label: 'Before and after',
    icon: History,
    hint: 'An earlier checkpoint beside the present',
  },
  { value: 'sizes', label: 'All sizes', icon: MonitorSmartphone, hint: 'Phone, tablet and desktop at once' },
] as const;

/** Compare is shown in place of the session's chat and tabs. */
export const useCompareMode = (id: string | undefined) =>
  useRemembered<Mode | null>(`${id}/compare`, null)[0];

export function showCompare(id: string, mode: Mode | null): void {
  // The earlier checkpoint runs only to be looked at.
  if (recall<Mode | null>(`${id}/compare`, null) === 'before' && mode !== 'before')
    void attempt(() => api.ways.discard.mutate({ id, kind: 'before' }));
  remember(`${id}/compare`, mode);
}

export const useComparison = (id: string, kind: ComparisonKind) =>
  useQuery(trpc.ways.get.queryOptions({ id, kind })).data;

export const isBusy = ({ phase }: Way): boolean =>
  phase !== 'done' && phase !== 'stopped' && phase !== 'failed';
