import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { type Outputs, trpc } from '../api/client.ts';
import { desktop } from '../api/launch.ts';
import { recall, remember } from '../api/remembered.ts';
import { selectSession, useSelectedSession } from '../navigation/navigation.ts';
import { toast } from '../ui/toasts.tsx';

type Activity = Outputs['agent']['activity'][number];

export const useActivity = () => useQuery(trpc.agent.activity.queryOptions()).data;

/** The end row of the last turn that the user has had in view. */
export const seenKey = (sessionId: string) => `${sessionId}/chat/seen`;

/** A browser asks only in answer to something that the user did, such as sending. */
export function allowNotifications(): void {
  if (Notification.permission === 'default') void Notification.requestPermission();
}

/** Tells a user who has turned to another app. */
export function notifyIfAway(session: { id: string; name: string }, body: string, onClick: () => void): void {
  if (document.hasFocus()) return;
  desktop?.askForAttention();
  if (Notification.permission === 'granted')
    new Notification(session.name, { body, tag: session.id }).onclick = onClick;
}

function announcementOf(before: Activity | undefined, { state, last }: Activity): string | null {
  if (state === 'asking' && before?.state !== 'asking') return 'needs an answer';
  // A session that is new with turns behind it is a fork. Its copied turns are not announced.
  if (!before || !last || last.seq <= (before.last?.seq ?? 0) || last.outcome === 'stopped') return null;
  return last.outcome === 'done' ? 'has finished' : 'has failed';
}

/** Tells of a turn that ends or asks, unless the user is looking at it. */
export function useAgentNotifications(): void {
  const all = useActivity();
  const selected = useSelectedSession();
  const known = useRef<Activity[]>(undefined);
  useEffect(() => {
    for (const now of all ?? []) {
      const { id, name, last } = now;
      if (id === selected && last && recall(seenKey(id), 0) !== last.seq) remember(seenKey(id), last.seq);
      const announcement =
        known.current &&
        announcementOf(
          known.current.find((each) => each.id === id),
          now,
        );
      // Compare tells of its ways itself.
      if (!announcement || now.helper) continue;
      const show = () => {
        selectSession(id);
        remember('panel/chat/open', true);
        window.focus();
      };
      if (id !== selected || !recall('panel/chat/open', true))
        toast(`“${name}” ${announcement}.`, { label: 'Show', run: show });
      notifyIfAway({ id, name }, `The agent ${announcement}.`, show);
    }
    known.current = all;
  }, [all, selected]);
}
