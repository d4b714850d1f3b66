import type { Session } from '../api/client.ts';
import type { ToolbarAction } from '../preview/extras.ts';

export function useGitActions(_session: Session): ToolbarAction[] {
  return [];
}
