import { useQuery } from '@tanstack/react-query';
import { type Session, trpc } from '../api/client.ts';
import { isUp, SandboxMark } from '../sandbox/SandboxMark.tsx';
import { STATE_LABELS } from '../sandbox/StateMark.tsx';
import { formatBytes, formatDuration } from '../ui/format.ts';

const NOT_APPLIED = <span className="badge warning">Not applied on this host</span>;
/** Podman has no event for these figures, so they are read while, and only while, they are shown. */
const USAGE_EVERY_MS = 2000;
/** Measuring walks the disk. */
const DISK_FRESH_MS = 60_000;

const HELD_BY = {
  pin: 'Kept awake by you',
  turn: "For the agent's turn",
  viewer: 'For a viewer',
  activity: 'For a command or a connection',
  job: 'For a job',
};

export function Details({ session }: { session: Session }) {
  const { id, project, workspace, inPlace, baseBranch, limits, state } = session;
  const { data: usage } = useQuery({
    ...trpc.sandbox.usage.queryOptions({ id }),
    staleTime: 0,
    refetchInterval: isUp(session) && USAGE_EVERY_MS,
  });
  const { data: storage } = useQuery({ ...trpc.storage.measure.queryOptions(), staleTime: DISK_FRESH_MS });
  const { data: heldBy = [] } = useQuery({
    ...trpc.awake.heldBy.queryOptions({ id }),
    staleTime: 0,
    refetchInterval: state === 'ready' && USAGE_EVERY_MS,
  });
  const disk = storage?.sessions.find((each) => each.id === id);
  const figures = {
    Memory: usage?.memoryBytes ? formatBytes(usage.memoryBytes) : '–',
    CPU: typeof usage?.cores === 'number' ? `${Math.round(usage.cores * 100)}%` : '–',
    Disk: disk ? formatBytes(disk.workspaceBytes + disk.sandboxBytes + disk.historyBytes) : '–',
    Awake: usage ? formatDuration(usage.awakeMs) : '–',
  };
  return (
    <dl className="facts">
      <dt>Sandbox</dt>
      <dd>
        <div className="row">
          {STATE_LABELS[state]}
          <SandboxMark session={session} />
          {state === 'ready' && heldBy[0] && <span className="muted">{HELD_BY[heldBy[0]]}</span>}
        </div>
        <ul className="figures">
          {Object.entries(figures).map(([name, value]) => (
            <li key={name}>
              <span className="muted small">{name}</span> {value}
            </li>
          ))}
        </ul>
      </dd>
      {limits && (
        <>
          <dt>Memory limit</dt>
          <dd>{limits.memoryBytes ? formatBytes(limits.memoryBytes) : NOT_APPLIED}</dd>
          <dt>Process limit</dt>
          <dd>{limits.processes ?? NOT_APPLIED}</dd>
        </>
      )}
      {session.companions.length > 0 && (
        <>
          <dt>Companions</dt>
          <dd>{session.companions.join(', ')}</dd>
        </>
      )}
      <dt>Project</dt>
      <dd className="mono">{project}</dd>
      {!inPlace && (
        <>
          <dt>Private clone</dt>
          <dd className="mono">{workspace}</dd>
          <dt>Base</dt>
          <dd>{baseBranch ?? 'A detached commit'}</dd>
        </>
      )}
      <dt>Session</dt>
      <dd className="mono">{id}</dd>
    </dl>
  );
}
