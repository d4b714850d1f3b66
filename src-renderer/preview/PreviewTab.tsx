import './preview.css';
import { useQuery } from '@tanstack/react-query';
import { AppWindow, Ban, CircleAlert, RotateCw } from 'lucide-react';
import { useState } from 'react';
import { api, trpc } from '../api/client.ts';
import { desktop } from '../api/launch.ts';
import { useRemembered } from '../api/remembered.ts';
import { NotReady } from '../sandbox/NotReady.tsx';
import type { TabProps } from '../shell/WorkTabs.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Input } from '../ui/form.tsx';
import { Empty, Notice } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';

export function PreviewTab({ session }: TabProps) {
  const { id, ports } = session;
  const { data: services = [] } = useQuery(trpc.services.list.queryOptions({ id }));
  const { data: listening = [] } = useQuery(trpc.preview.listening.queryOptions({ id }));
  const [chosen, choose] = useRemembered<number | null>(`${id}/preview/port`, null);
  const [route, setRoute] = useRemembered(`${id}/preview/route`, '/');
  const [typed, setTyped] = useState(route);
  const [loads, setLoads] = useState(0);

  if (session.state !== 'ready') return <NotReady session={session} preview />;
  if (session.network === 'none') {
    const allow = (
      <Button onClick={() => attempt(() => api.sandbox.setNetwork.mutate({ id, mode: 'offline' }))}>
        Switch to offline
      </Button>
    );
    return (
      <Empty
        icon={Ban}
        title="No port can be exposed"
        text="This session's network mode is None."
        actions={allow}
      />
    );
  }

  const wanted = chosen ?? services.find(({ frontend }) => frontend)?.port;
  const shown = ports.find(({ port }) => port === wanted) ?? ports[0];
  const offered = listening.find(({ port }) => !ports.some((each) => each.port === port));
  const service = services.find(({ port }) => port === shown?.port);
  const up = listening.some(({ port }) => port === shown?.port);
  const expose = (port: number) =>
    attempt(() => api.preview.expose.mutate({ id, port }).then(() => up || choose(port)));

  function body() {
    if (!shown)
      return (
        <Empty
          icon={AppWindow}
          title="Nothing to preview yet"
          text="Start a server in a terminal, and Berth offers its port."
        />
      );
    if (!up && service?.state.kind === 'exited') {
      const restart = (
        <Button onClick={() => attempt(() => api.services.restart.mutate({ id, name: service.name }))}>
          Restart
        </Button>
      );
      return (
        <Empty
          danger
          icon={CircleAlert}
          title={`${service.name} ended with exit code ${service.state.code}`}
          actions={restart}
        />
      );
    }
    if (!up)
      return (
        <Empty
          title={`Nothing is listening on port ${shown.port}`}
          text="The page loads by itself when the server is up."
        />
      );
    const src = shown.url + route;
    return desktop ? (
      <webview
        key={loads}
        className="preview-frame"
        src={src}
        partition={`persist:preview-${session.slug}`}
      />
    ) : (
      <iframe
        key={loads}
        className="preview-frame"
        title="Preview"
        src={src}
        sandbox="allow-scripts allow-same-origin allow-forms allow-modals"
      />
    );
  }

  return (
    <>
      <form
        className="toolbar"
        onSubmit={(event) => {
          event.preventDefault();
          setRoute(typed.replace(/^\/*/, '/'));
          setLoads(loads + 1);
        }}
      >
        <IconButton icon={RotateCw} label="Refresh" onClick={() => setLoads(loads + 1)} />
        <Input aria-label="Address" value={typed} onChange={setTyped} />
      </form>
      {offered && (
        <Notice
          flush
          actions={
            <Button small onClick={() => expose(offered.port)}>
              Expose port {offered.port}
            </Button>
          }
        >
          A server started listening on port {offered.port}.
        </Notice>
      )}
      {body()}
    </>
  );
}
