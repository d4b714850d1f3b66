import type { Session } from '../api/client.ts';
import { formatBytes } from '../ui/format.ts';

const NOT_APPLIED = <span className="badge warning">Not applied on this host</span>;

export function Details({
  session: { id, project, workspace, inPlace, baseBranch, limits },
}: {
  session: Session;
}) {
  return (
    <dl className="facts">
      <dt>Session</dt>
      <dd className="mono">{id}</dd>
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
      {limits && (
        <>
          <dt>Memory limit</dt>
          <dd>{limits.memoryBytes ? formatBytes(limits.memoryBytes) : NOT_APPLIED}</dd>
          <dt>Process limit</dt>
          <dd>{limits.processes ?? NOT_APPLIED}</dd>
        </>
      )}
    </dl>
  );
}
