import type { Session } from '../api/client.ts';
import type { ToolbarAction } from '../preview/extras.ts';

export function useSandboxActions(_session: Session): ToolbarAction[] {
  return [];
}
