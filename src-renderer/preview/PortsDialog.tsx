import { useMutation, useQuery } from '@tanstack/react-query';
import { AppWindow, Copy, Ellipsis, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { api, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Dialog, useCloseDialog } from '../ui/Dialog.tsx';
import { Input } from '../ui/form.tsx';
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu.tsx';
import { ProblemNotice } from '../ui/states.tsx';
import { attempt, copyText } from '../ui/toasts.tsx';
import type { PortRow } from './Notices.tsx';

/** MySQL, PostgreSQL, RabbitMQ, Redis, Memcached and MongoDB speak no HTTP. */
const TCP_PORTS = [3306, 5432, 5672, 6379, 11_211, 27_017];

/** Exposes a port as the kind that its number suggests. */
export const exposePort = (id: string, port: number) =>
  api.preview.expose.mutate({ id, port, kind: TCP_PORTS.includes(port) ? 'tcp' : undefined });

/** Where there is too little room the name gives way, since the number is what differs. */
function Address({ address }: { address: string }) {
  const colon = address.lastIndexOf(':');
  return (
    <code className="ports-address">
      <span className="truncate">{address.slice(0, colon).replace('http://', '')}</span>
      {address.slice(colon)}
    </code>
  );
}

interface PortsProps {
  id: string;
  onShow(port: number): void;
}

function Row({
  id,
  onShow,
  row: { port, process, exposed, configured, asLocalhost },
}: PortsProps & { row: PortRow }) {
  const close = useCloseDialog();
  const set = (options: { kind?: 'http' | 'tcp'; asLocalhost?: boolean }) =>
    attempt(() => api.preview.expose.mutate({ id, port, ...options }));
  const address = exposed?.url.replace('tcp://', '');
  const isHttp = exposed?.kind === 'http';
  const show = () => {
    onShow(port);
    close();
  };
  return (
    <tr>
      <th scope="row">
        <span className="row">
          <i className="service-dot" data-state={process === null ? 'stopped' : 'running'} />
          {port}
        </span>
      </th>
      <td className="truncate" title={process ?? undefined}>
        {process ? (
          <code>{process}</code>
        ) : (
          <span className="muted">{process === null ? 'Not listening' : 'Unknown'}</span>
        )}
      </td>
      <td title={address}>
        <span className="row">
          {address ? <Address address={address} /> : <span className="muted">Not exposed</span>}
          {exposed && !isHttp && <span className="badge">TCP</span>}
        </span>
      </td>
      <td>
        <span className="row">
          {address ? (
            <IconButton
              small
              icon={Copy}
              label={`Copy the address of port ${port}`}
              onClick={() => copyText(address)}
            />
          ) : (
            <Button
              small
              aria-label={`Expose port ${port}`}
              onClick={() => attempt(() => exposePort(id, port))}
            >
              Expose
            </Button>
          )}
          <Menu trigger={<IconButton small icon={Ellipsis} label={`Options of port ${port}`} />}>
            <MenuItem icon={AppWindow} disabled={!isHttp} onSelect={show}>
              Show in Preview
            </MenuItem>
            <MenuSeparator />
            <MenuItem
              checked={isHttp && !asLocalhost}
              onSelect={() => set({ kind: 'http', asLocalhost: false })}
            >
              HTTP
            </MenuItem>
            <MenuItem
              checked={isHttp && asLocalhost}
              hint="For an app that accepts no other host"
              onSelect={() => set({ kind: 'http', asLocalhost: true })}
            >
              HTTP, presented as localhost
            </MenuItem>
            <MenuItem
              checked={exposed?.kind === 'tcp'}
              hint="For a database client"
              onSelect={() => set({ kind: 'tcp' })}
            >
              Plain TCP
            </MenuItem>
            <MenuSeparator />
            <MenuItem
              danger
              icon={Trash2}
              disabled={!exposed || configured}
              hint={configured ? "It is named in the session's settings" : undefined}
              onSelect={() => attempt(() => api.preview.remove.mutate({ id, port }))}
            >
              Remove
            </MenuItem>
          </Menu>
        </span>
      </td>
    </tr>
  );
}

export function PortsDialog(props: PortsProps) {
  const { id } = props;
  const { data: ports } = useQuery(trpc.preview.ports.queryOptions({ id }));
  const [typed, setTyped] = useState('');
  const add = useMutation({ mutationFn: () => exposePort(id, Number(typed)), onSuccess: () => setTyped('') });
  const another = (
    <>
      <Input
        className="ports-new"
        aria-label="Port to expose"
        placeholder="Another port"
        inputMode="numeric"
        value={typed}
        onChange={(text) => setTyped(text.replace(/\D/g, ''))}
        onKeyDown={(event) => {
          if (event.key !== 'Enter') return;
          event.preventDefault();
          add.mutate();
        }}
      />
      <Button disabled={!typed} busy={add.isPending} onClick={() => add.mutate()}>
        Expose
      </Button>
    </>
  );
  return (
    <Dialog
      wide
      title="Ports"
      description="An exposed port is reachable from this computer only, at an address that stays the same."
      aside={another}
    >
      {ports?.length === 0 && (
        <p className="muted">Nothing listens in the sandbox, and no port is exposed.</p>
      )}
      {ports && ports.length > 0 && (
        <table className="ports">
          <thead>
            <tr>
              <th>Port</th>
              <th>Process</th>
              <th>Address</th>
              <th>
                <span className="visually-hidden">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {ports.map((row) => (
              <Row key={row.port} {...props} row={row} />
            ))}
          </tbody>
        </table>
      )}
      {add.error && <ProblemNotice problem={problemOf(add.error)} />}
    </Dialog>
  );
}
