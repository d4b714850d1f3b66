import { X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { api, type Outputs, type Session } from '../api/client.ts';
import { useRemembered } from '../api/remembered.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { openDialog } from '../ui/Dialog.tsx';
import { count } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { HostsDialog, Unblock } from './HostsDialog.tsx';
import { parseAddress } from './routes.ts';
import type { Page } from './usePage.ts';

/** From here on the system hands ports out at random, to debuggers and to the workers of tools. */
const FIRST_RANDOM_PORT = 32_768;

export type PortRow = Outputs['preview']['ports'][number];

/** Listening ports that the user may want to expose, the likeliest first. */
export function useOffers(id: string, ports: PortRow[]) {
  const [declined, setDeclined] = useRemembered<number[]>(`${id}/preview/declined`, []);
  const waiting = ports.filter(
    ({ port, process, exposed }) => process !== null && !exposed && !declined.includes(port),
  );
  const anyUp = ports.some(({ process, exposed }) => process !== null && exposed);
  return {
    offers: waiting.map(({ port }) => port).filter((port) => port < FIRST_RANDOM_PORT || !anyUp),
    decline: (port: number) => setDeclined([...declined, port]),
  };
}

function Bar({
  warning,
  actions,
  onDismiss,
  children,
}: {
  warning?: boolean;
  actions: ReactNode;
  onDismiss?(): void;
  children: ReactNode;
}) {
  const all = (
    <>
      {actions}
      {onDismiss && <IconButton small icon={X} label="Dismiss" onClick={onDismiss} />}
    </>
  );
  return (
    <Notice flush tone={warning ? 'warning' : undefined} actions={all}>
      {children}
    </Notice>
  );
}

interface NoticesProps {
  session: Session;
  page: Page;
  onGo(address: string): void;
  ports: PortRow[];
  hosts: Outputs['preview']['hosts'];
  offer: { port: number; accept(): void; decline(): void } | null;
}

/** What Berth has noticed and can mend with a click. */
export function Notices({
  session: { id },
  page,
  onGo,
  ports,
  hosts: { blocked, online },
  offer,
}: NoticesProps) {
  const [quiet, setQuiet] = useRemembered<string[]>(`${id}/preview/quiet`, []);
  const { outside } = page;
  useEffect(() => {
    if (outside && !online) api.preview.noteBlocked.mutate({ id, address: outside }).catch(() => {});
  }, [id, outside, online]);

  const refusing = ports.find(
    ({ port, process, refusesHost }) => refusesHost && process !== null && !quiet.includes(`refusal ${port}`),
  );
  const fresh = blocked.filter(({ host }) => !quiet.includes(host));
  const [first] = fresh;
  // On localhost it means a port of the session, and never this computer's.
  const local = outside && parseAddress(outside, 0, {});
  const presentAsLocalhost = (port: number) =>
    attempt(async () => {
      await api.preview.expose.mutate({ id, port, asLocalhost: true });
      page.restart();
    });

  return (
    <>
      {offer && (
        <Bar
          onDismiss={offer.decline}
          actions={
            <Button small onClick={offer.accept}>
              Expose port {offer.port}
            </Button>
          }
        >
          A server started listening on port {offer.port}.
        </Bar>
      )}
      {refusing && (
        <Bar
          warning
          onDismiss={() => setQuiet([...quiet, `refusal ${refusing.port}`])}
          actions={
            <Button small onClick={() => presentAsLocalhost(refusing.port)}>
              Present as localhost
            </Button>
          }
        >
          The app on port {refusing.port} seems to accept no host but localhost.
        </Bar>
      )}
      {outside ? (
        <Bar
          onDismiss={() => page.change({ outside: null })}
          actions={
            local ? (
              <Button small onClick={() => onGo(outside)}>
                Go to port {local.port}
              </Button>
            ) : (
              <Button small onClick={() => open(outside, '_blank', 'noopener,noreferrer')}>
                Open outside Berth
              </Button>
            )
          }
        >
          <div className="truncate" title={outside}>
            The page wanted to go to <strong>{outside}</strong>
          </div>
        </Bar>
      ) : (
        first && (
          <Bar
            onDismiss={() => setQuiet([...quiet, ...fresh.map(({ host }) => host)].slice(-200))}
            actions={
              fresh.length === 1 ? (
                <Unblock id={id} blocked={first} onDone={page.refresh} />
              ) : (
                <Button small onClick={() => openDialog(<HostsDialog id={id} onChange={page.refresh} />)}>
                  Review
                </Button>
              )
            }
          >
            Blocked requests to <strong>{first.host}</strong>
            {fresh.length > 1 && ` and ${count(fresh.length - 1, 'other host')}`}.
          </Bar>
        )
      )}
    </>
  );
}
