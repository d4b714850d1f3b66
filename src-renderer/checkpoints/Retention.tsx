import { useQuery } from '@tanstack/react-query';
import { trpc } from '../api/client.ts';
import { formatBytes } from '../ui/format.ts';

/** The rule in words. */
export function Retention() {
  const { data } = useQuery(trpc.checkpoints.retention.queryOptions());
  if (!data) return null;
  return (
    <p className="muted small">
      Each session keeps the checkpoints of its last {data.turns} turns, or fewer if they add over{' '}
      {formatBytes(data.turnBytes)}, and its last {data.others} others. What did not change is stored once.
    </p>
  );
}
