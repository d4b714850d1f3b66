import './share.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Copy, Link2, Link2Off } from 'lucide-react';
import qrcode from 'qrcode-generator';
import { useState } from 'react';
import { api, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { runCommand } from '../commands/registry.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Field, Input, Select } from '../ui/form.tsx';
import { formatMoment } from '../ui/format.ts';
import { Notice, ProblemNotice } from '../ui/states.tsx';
import { copyText } from '../ui/toasts.tsx';

const TUNNEL = 'tunnel';
const WHO = {
  'this-computer': 'Only this computer can reach it.',
  'local-network': 'Anyone on this network who has the link can use the app. Traffic is not encrypted.',
  internet: 'Anyone on the internet who has the link can use the app.',
};

function QrCode({ text }: { text: string }) {
  const code = qrcode(0, 'M');
  code.addData(text);
  code.make();
  const cells = Array.from({ length: code.getModuleCount() }, (_, index) => index);
  const path = cells
    .flatMap((y) => cells.map((x) => (code.isDark(y, x) ? `M${x} ${y}h1v1h-1z` : '')))
    .join('');
  return (
    <svg
      className="qr-code"
      viewBox={`-4 -4 ${cells.length + 8} ${cells.length + 8}`}
      role="img"
      aria-label="QR code of the link"
    >
      <path d={path} shapeRendering="crispEdges" />
    </svg>
  );
}

export default function ShareDialog({ session: { id, status } }: { session: Session }) {
  const { data: share } = useQuery({ ...trpc.share.get.queryOptions({ id }), staleTime: 0 });
  const [picked, pick] = useState<string>();
  const change = useMutation({ mutationFn: (work: () => Promise<unknown>) => work() });
  if (!share) return null;

  const { link, addresses, publicAddress, ports } = share;
  const choices = [
    ...(publicAddress && !link?.address ? [{ value: TUNNEL, label: `${publicAddress} (your tunnel)` }] : []),
    ...addresses.map(({ name, address }) => ({ value: address, label: `${address} (${name})` })),
  ];
  const chosen = link ? (link.address ?? TUNNEL) : (picked ?? choices[0]?.value ?? '');
  const audience =
    link?.audience ?? addresses.find(({ address }) => address === chosen)?.audience ?? 'internet';
  const create = (value: string) =>
    change.mutate(() => api.share.create.mutate({ id, listen: value === TUNNEL ? undefined : value }));
  const shareable = status === 'todo' || status === 'active';
  const problem = change.error ? problemOf(change.error) : link?.problem;

  return (
    <Dialog
      title="Share preview"
      description="Visitors see the running app and its artifacts, and nothing else of the session."
      aside={
        link ? (
          <Button icon={Link2Off} onClick={() => change.mutate(() => api.share.revoke.mutate({ id }))}>
            Revoke link
          </Button>
        ) : (
          <Button variant="ghost" onClick={() => runCommand('app.settings.sharing')}>
            Use a tunnel…
          </Button>
        )
      }
    >
      {link && !link.problem && (
        <div className="share-link">
          <QrCode text={link.url} />
          <div className="stack grow">
            <Input
              mono
              readOnly
              aria-label="Share link"
              value={link.url}
              onChange={() => {}}
              onFocus={(event) => event.target.select()}
            />
            <Button variant="primary" icon={Copy} onClick={() => copyText(link.url)}>
              Copy share link
            </Button>
            <p className="muted small">
              {link.lastOpenedAt ? `Last opened ${formatMoment(link.lastOpenedAt)}` : 'Not opened yet'}
            </p>
          </div>
        </div>
      )}
      <Field label="Network address" hint={WHO[audience]}>
        <Select
          label="Network address"
          placeholder={chosen}
          value={choices.some(({ value }) => value === chosen) ? chosen : ''}
          choices={choices}
          disabled={!shareable}
          onChange={link ? create : pick}
        />
      </Field>
      <div className="field">
        <span className="field-label">Shared</span>
        <p className="muted">
          {ports.map(({ name, port }) => `${name} (port ${port})`).join(', ') ||
            'No port yet. Add a service with a port in the settings.'}
        </p>
      </div>
      {problem && (
        <ProblemNotice
          problem={problem}
          actions={
            <Button
              onClick={() =>
                create(choices.find(({ value }) => value === chosen)?.value ?? choices[0]?.value ?? '')
              }
            >
              Try again
            </Button>
          }
        />
      )}
      {!shareable && (
        <Notice>
          {link
            ? 'Visitors are told that this work is finished, and can still read its artifacts.'
            : 'Only todo and active sessions can be shared.'}
        </Notice>
      )}
      {!link && shareable && (
        <Button variant="primary" icon={Link2} busy={change.isPending} onClick={() => create(chosen)}>
          Create share link
        </Button>
      )}
    </Dialog>
  );
}
