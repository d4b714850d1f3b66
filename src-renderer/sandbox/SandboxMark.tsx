import { Square } from 'lucide-react';
import { api, type Session } from '../api/client.ts';
import { Tip } from '../ui/Button.tsx';
import { attempt } from '../ui/toasts.tsx';
import { StateMark } from './StateMark.tsx';

export const isUp = ({ state }: Session): boolean =>
  state === 'ready' || state === 'paused' || state === 'preparing';

/** A sandbox's state. While it holds memory, the mark turns into Stop sandbox on hover or focus. */
export function SandboxMark({ session }: { session: Session }) {
  const mark = <StateMark state={session.state} />;
  if (!isUp(session)) return <span className="sandbox-mark">{mark}</span>;
  return (
    <Tip text="Stop sandbox">
      <button
        type="button"
        className="sandbox-mark"
        aria-label={`Stop sandbox of ${session.name}`}
        onClick={() => attempt(() => api.sandbox.stop.mutate({ id: session.id }))}
      >
        {mark}
        <Square aria-hidden />
      </button>
    </Tip>
  );
}
