import { useQuery } from '@tanstack/react-query';
import { api, type Outputs, trpc } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { count } from '../ui/format.ts';
import { attempt } from '../ui/toasts.tsx';

type Blocked = Outputs['preview']['hosts']['blocked'][number];

/** Allows an outside host or, for an address on localhost, exposes the session's own port. */
export function Unblock({
  id,
  blocked: { host, port },
  onDone,
}: {
  id: string;
  blocked: Blocked;
  onDone(): void;
}) {
  const unblock = async () => {
    await (port ? api.preview.expose.mutate({ id, port }) : api.preview.allowHost.mutate({ id, host }));
    onDone();
  };
  return (
    <Button small aria-label={port ? undefined : `Allow ${host}`} onClick={() => attempt(unblock)}>
      {port ? `Expose port ${port}` : 'Allow'}
    </Button>
  );
}

/** `onChange` reloads the page, which keeps the policy that it came with. */
export function HostsDialog({ id, onChange }: { id: string; onChange(): void }) {
  const { data: { blocked = [], allowed = [], online = false } = {} } = useQuery(
    trpc.preview.hosts.queryOptions({ id }),
  );
  const remove = (host: string) =>
    attempt(() => api.preview.allowHost.mutate({ id, host, allow: false }).then(onChange));
  return (
    <Dialog
      title="Outside hosts"
      description={
        online
          ? 'The session is online. Its pages reach any host on the usual web ports, and others that you allow.'
          : 'The session is offline, and so are its pages. A host that you allow can be sent anything that a page can read.'
      }
    >
      <section>
        <h3 className="field-label">Blocked</h3>
        {blocked.length === 0 && <p className="muted">No request has been blocked.</p>}
        <ul>
          {blocked.map((each) => (
            <li key={each.host} className="row preview-row">
              <div className="grow">
                <div className="truncate">{each.host}</div>
                <div className="field-hint truncate" title={each.address}>
                  {count(each.count, 'request')} · {each.address}
                </div>
              </div>
              <Unblock id={id} blocked={each} onDone={onChange} />
            </li>
          ))}
        </ul>
      </section>
      <section>
        <h3 className="field-label">Allowed for this project</h3>
        {allowed.length === 0 && <p className="muted">None.</p>}
        <ul>
          {allowed.map((host) => (
            <li key={host} className="row preview-row">
              <span className="grow truncate">{host}</span>
              <Button small aria-label={`Remove ${host}`} onClick={() => remove(host)}>
                Remove
              </Button>
            </li>
          ))}
        </ul>
      </section>
    </Dialog>
  );
}
