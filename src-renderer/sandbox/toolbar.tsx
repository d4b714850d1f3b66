import type { Session } from '../api/client.ts';
import type { ToolbarAction } from '../preview/extras.ts';
import { useRestartAction } from './restart.tsx';

export function useSandboxActions(session: Session): ToolbarAction[] {
  return [{ ...useRestartAction(session), label: 'Restart sandbox', inMenu: true }];
}
