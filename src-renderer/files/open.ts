import { create } from 'zustand';
import { recall, remember, useRemembered } from '../api/remembered.ts';
import { showTab } from '../navigation/navigation.ts';

/** A tab of the editor: a file, or its staged or unstaged change. */
export interface EditorTab {
  path: string;
  diff?: 'staged' | 'unstaged';
}

interface Editors {
  tabs: EditorTab[];
  current: string | null;
}

const NONE: Editors = { tabs: [], current: null };
const keyOf = (sessionId: string) => `${sessionId}/editors`;

export const tabKey = ({ path, diff }: EditorTab): string => `${diff ?? 'file'}:${path}`;
export const editorsOf = (sessionId: string) => recall(keyOf(sessionId), NONE);
export const useEditors = (sessionId: string) => useRemembered(keyOf(sessionId), NONE)[0];

/** Where the editor is asked to put its cursor. It clears this once it has. */
export const useJump = create<{ to: { sessionId: string; path: string; line?: number } | null }>(() => ({
  to: null,
}));

export function openTab(sessionId: string, tab: EditorTab): void {
  const { tabs } = editorsOf(sessionId);
  const current = tabKey(tab);
  remember(keyOf(sessionId), {
    tabs: tabs.some((each) => tabKey(each) === current) ? tabs : [...tabs, tab],
    current,
  });
  showTab(sessionId, 'files');
}

/** Shows a workspace file in the editor, and gives it the keyboard. */
export function openFile(sessionId: string, path: string, line?: number): void {
  const relative = path.replace(/^(\/workspace|\.)\//, '');
  useJump.setState({ to: { sessionId, path: relative, line } });
  openTab(sessionId, { path: relative });
}

/** Replaces each tab by what `change` gives for it. `null` closes it, and its neighbour is shown. */
export function changeTabs(sessionId: string, change: (tab: EditorTab) => EditorTab | null): void {
  const { tabs, current } = editorsOf(sessionId);
  const changed = tabs.map(change);
  const place = tabs.findIndex((tab) => tabKey(tab) === current);
  const next = changed.slice(place).find(Boolean) ?? changed.findLast(Boolean);
  const kept = new Map(changed.flatMap((tab) => (tab ? [[tabKey(tab), tab]] : [])));
  remember(keyOf(sessionId), { tabs: [...kept.values()], current: next ? tabKey(next) : null });
}

/** Gives these files tabs, without showing them. */
export function addTabs(sessionId: string, paths: string[]): void {
  const { tabs, current } = editorsOf(sessionId);
  const added = paths
    .filter((path) => !tabs.some((tab) => !tab.diff && tab.path === path))
    .map((path) => ({ path }));
  if (added[0])
    remember(keyOf(sessionId), { tabs: [...tabs, ...added], current: current ?? tabKey(added[0]) });
}
