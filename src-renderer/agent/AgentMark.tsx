import './agent.css';
import { LoaderCircle, MessageCircleQuestion } from 'lucide-react';
import { useRemembered } from '../api/remembered.ts';
import { seenKey, useActivity } from './notifications.ts';

export function AgentMark({ sessionId }: { sessionId: string }) {
  const { state, last } = useActivity()?.find(({ id }) => id === sessionId) ?? {};
  const [seen] = useRemembered(seenKey(sessionId), 0);
  if (state === 'asking')
    return <MessageCircleQuestion className="agent-asks" role="img" aria-label="Needs an answer" />;
  if (state === 'working') return <LoaderCircle className="spinner" role="img" aria-label="Working" />;
  if (!last || last.seq <= seen) return null;
  return (
    <span
      className="agent-unread"
      data-outcome={last.outcome}
      role="img"
      aria-label={last.outcome === 'failed' ? 'Turn failed' : 'Turn ended'}
    />
  );
}
