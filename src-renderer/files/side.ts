import { create } from 'zustand';
import { remember, useRemembered } from '../api/remembered.ts';
import { showTab } from '../navigation/navigation.ts';

/** What the panel beside the editor shows. */
export type SideView = 'tree' | 'search' | 'git';

export const useSideView = (id: string) => useRemembered<SideView>(`${id}/side`, 'tree')[0];

/** The view that was just asked for takes the keyboard once it is shown. */
export const useSideFocus = create<{ view: SideView | null }>(() => ({ view: null }));

export function showSide(id: string, view: SideView): void {
  remember(`${id}/side`, view);
  remember('panel/explorer/open', true);
  showTab(id, 'files');
  useSideFocus.setState({ view });
}
