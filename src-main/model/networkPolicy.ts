import { steadyNow } from '../common/clock.ts';
import type { Session } from './session.ts';
import type { NetworkMode } from './settings.ts';

export interface NetworkPolicy {
  /** The mode that holds now. An offline session that is connected for some minutes is online for as long. */
  mode: NetworkMode;
  /** Setup has the network. */
  setupOnline: boolean;
  /** Previewed pages may reach any outside host. Going online for some minutes is for installing, and leaves them out. */
  pagesOnline: boolean;
}

/** The one place that says what a session may reach: its sandbox, its setup, its pages and its agent. */
export function networkPolicy(
  { settings: { network }, onlineUntil = 0 }: Pick<Session, 'settings' | 'onlineUntil'>,
  now = steadyNow(),
): NetworkPolicy {
  return {
    mode: network === 'offline' && now < onlineUntil ? 'online' : network,
    setupOnline: network !== 'none',
    pagesOnline: network === 'online',
  };
}
