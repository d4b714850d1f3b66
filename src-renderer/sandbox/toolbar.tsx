import type { Session } from '../api/client.ts';
import type { ToolbarAction } from '../commands/toolbarAction.ts';
import { useShareAction } from '../share/action.tsx';
import { useRestartAction } from './restart.tsx';

export function useSandboxActions(session: Session): ToolbarAction[] {
  return [
    { ...useShareAction(session), label: 'Share preview' },
    { ...useRestartAction(session), label: 'Restart sandbox', inMenu: true },
  ];
}
