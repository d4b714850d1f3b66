import type { Session } from '../api/client.ts';
import { remember, useRemembered } from '../api/remembered.ts';

export type TabName = 'preview' | 'changes' | 'files' | 'artifacts';

export const useSelectedSession = () => useRemembered<string | null>('selected', null)[0];

/** `null` shows the first screen. */
export function selectSession(id: string | null): void {
  remember('selected', id);
  showPage(null);
}

export type Page = 'tasks' | 'storage';

/** A page is shown in place of the selected session. */
export const usePage = () => useRemembered<Page | null>('page', null)[0];

export const showPage = (page: Page | null): void => remember('page', page);

export const useTab = (sessionId: string) => useRemembered<TabName>(`${sessionId}/tab`, 'preview')[0];

export const showTab = (sessionId: string, tab: TabName): void => remember(`${sessionId}/tab`, tab);

export interface TabProps {
  session: Session;
  /** A tab stays mounted while another is shown. */
  active: boolean;
}
