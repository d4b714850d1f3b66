import type { Home } from '../../../store/home.ts';

export const HOME_LABEL = 'dev.berth.home';
export const SESSION_LABEL = 'dev.berth.session';
export const ROLE_LABEL = 'dev.berth.role';

/** `sandbox` containers last; `companion` ones end with its run, and `temporary` ones with their job. */
export type Role = 'sandbox' | 'companion' | 'temporary' | 'runtime' | 'environment';

export type Labels = Record<string, string>;

/** All three are always set, because a container also inherits the labels of its image. */
export function labelsFor(home: Home, role: Role, sessionId = ''): Labels {
  return { [HOME_LABEL]: home.data, [SESSION_LABEL]: sessionId, [ROLE_LABEL]: role };
}

export type Filters = { label: string[] };

export function ownedBy(home: Home, sessionId?: string): Filters {
  return { label: [`${HOME_LABEL}=${home.data}`, ...(sessionId ? [`${SESSION_LABEL}=${sessionId}`] : [])] };
}

/** The name of a session's container, and of its network. */
export const sandboxName = (home: Home, sessionId: string): string => `berth-${home.id}-${sessionId}`;
