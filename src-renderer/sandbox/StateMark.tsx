import './sandbox.css';
import { CircleAlert, CircleDashed, CirclePause, ShieldQuestion } from 'lucide-react';
import type { Session } from '../api/client.ts';
import { Spinner } from '../ui/Button.tsx';

export const STATE_LABELS: Record<Session['state'], string> = {
  unprepared: 'Not started',
  'awaiting-approval': 'Needs approval',
  preparing: 'Preparing',
  ready: 'Running',
  paused: 'Paused',
  stopped: 'Stopped',
  failed: 'Failed',
};

const MARKS = {
  unprepared: <CircleDashed />,
  'awaiting-approval': <ShieldQuestion />,
  preparing: <Spinner />,
  ready: <i />,
  paused: <CirclePause />,
  stopped: <i />,
  failed: <CircleAlert />,
};

export function StateMark({ state }: { state: Session['state'] }) {
  return (
    <span className="state-mark" data-state={state} role="img" aria-label={STATE_LABELS[state]}>
      {MARKS[state]}
    </span>
  );
}
