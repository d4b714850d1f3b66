import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, trpc } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Field, Input } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { attempt, copyText } from '../ui/toasts.tsx';

export function LocalPortsDialog({ id, suggested }: { id: string; suggested?: number }) {
  const { data: sessions = [] } = useQuery(trpc.sessions.list.queryOptions());
  const [text, setText] = useState(String(suggested ?? ''));
  const port = Number(text);
  const holder = sessions.find((each) => each.id !== id && each.localPorts.includes(port));
  const own = sessions.find((each) => each.id === id)?.localPorts ?? [];
  return (
    <Dialog
      title="Claim a localhost port"
      description="An OAuth callback comes to a fixed address, such as localhost:3000. One session at a time can have that number, until Berth quits."
      action={{
        label: holder ? 'Take it over' : 'Claim',
        disabled: !text.trim() || own.includes(port),
        run: () => api.sandbox.claimPort.mutate({ id, port, take: Boolean(holder) }),
      }}
    >
      <Field
        label="Port"
        hint="Open the app at that address in your browser, so that its cookies are there for the callback."
      >
        <Input mono inputMode="numeric" placeholder="3000" value={text} onChange={setText} />
      </Field>
      {holder && <Notice tone="warning">“{holder.name}” has this port now.</Notice>}
      {own.map((each) => (
        <div key={each} className="row">
          <span className="mono grow">http://localhost:{each}</span>
          <Button small onClick={() => copyText(`http://localhost:${each}`)}>
            Copy
          </Button>
          <Button small onClick={() => attempt(() => api.sandbox.releasePort.mutate({ id, port: each }))}>
            Release
          </Button>
        </div>
      ))}
    </Dialog>
  );
}
