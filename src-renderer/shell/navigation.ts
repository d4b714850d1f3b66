import { remember, useRemembered } from '../api/remembered.ts';

export type TabName = 'preview' | 'changes' | 'files' | 'artifacts';

export const useSelectedSession = () => useRemembered<string | null>('selected', null)[0];

/** `null` shows the first screen. */
export const selectSession = (id: string | null): void => remember('selected', id);

export const useTab = (sessionId: string) => useRemembered<TabName>(`${sessionId}/tab`, 'preview')[0];

export const showTab = (sessionId: string, tab: TabName): void => remember(`${sessionId}/tab`, tab);
