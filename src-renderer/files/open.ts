import { showTab } from '../shell/navigation.ts';

/** Shows a workspace file in the editor. */
export function openFile(sessionId: string, _path: string, _line?: number): void {
  showTab(sessionId, 'files');
}
