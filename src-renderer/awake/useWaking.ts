import { useEffect, useRef } from 'react';
import type { Session } from '../api/client.ts';
import { recall } from '../api/remembered.ts';
import { useTab } from '../navigation/navigation.ts';
import { startSandbox } from '../sandbox/actions.ts';

const isAsleep = ({ status, state }: Session) =>
  status === 'active' && ['paused', 'stopped', 'unprepared'].includes(state);

/** After Restart sandbox it is Preview that makes the new container. */
export function wakeOnSelect(session: Session): void {
  if (isAsleep(session) && (!session.discarded || recall(`${session.id}/tab`, 'preview') === 'preview'))
    void startSandbox(session.id);
}

/** Wakes the shown session's sandbox on what the user does to it, and on nothing else. */
export function useWaking(session: Session): void {
  const tab = useTab(session.id);
  const lastTab = useRef<string>(undefined);
  const triedThisPause = useRef(false);
  if (!isAsleep(session)) triedThisPause.current = false;

  // biome-ignore lint/correctness/useExhaustiveDependencies: a switch of tab wakes it; its falling asleep must not
  useEffect(() => {
    const selecting = lastTab.current === undefined;
    lastTab.current = tab;
    if (selecting) return wakeOnSelect(session);
    if (!isAsleep(session)) return;
    const firstLook = (tab === 'changes' || tab === 'files') && !triedThisPause.current;
    if (session.discarded ? tab !== 'preview' : !firstLook) return;
    triedThisPause.current = true;
    void startSandbox(session.id);
  }, [tab]);
}
