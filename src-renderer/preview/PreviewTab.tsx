import './preview.css';
import './storage.ts';
import { useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { Group, Panel } from 'react-resizable-panels';
import { api } from '../api/client.ts';
import { recall, remember, useRemembered } from '../api/remembered.ts';
import type { TabProps } from '../navigation/navigation.ts';
import { NotReady } from '../sandbox/NotReady.tsx';
import { useLogsOpen, useServiceCommands } from '../services/actions.ts';
import { LogsDrawer } from '../services/LogsDrawer.tsx';
import { classes } from '../ui/classes.ts';
import { isDialogOpen } from '../ui/Dialog.tsx';
import { Divider, SidePanel } from '../ui/SidePanel.tsx';
import { attempt, toast } from '../ui/toasts.tsx';
import { useSize } from '../ui/useSize.ts';
import { AddressBar } from './AddressBar.tsx';
import { FaultCard, fixFault, PickCard } from './Cards.tsx';
import { DeviceBar } from './DeviceBar.tsx';
import { FIRST_DEVICE, scaleToFit } from './devices.ts';
import { Frame } from './Frame.tsx';
import { Notices, useOffers } from './Notices.tsx';
import { exposePort } from './PortsDialog.tsx';
import { parseAddress, withRecent } from './routes.ts';
import { STAGE_MARGIN_PX, Stage } from './Stage.tsx';
import { Toolbar } from './Toolbar.tsx';
import { NoNetwork, NotExposed, NothingYet, NotListening } from './Trouble.tsx';
import { useActions } from './useActions.tsx';
import { routesKey, usePage } from './usePage.ts';
import { useTarget } from './useTarget.ts';

/** A drag changes the size many times a second, and only the last counts. */
const TELL_CONTEXT_AFTER_MS = 100;

export function PreviewTab({ session, active }: TabProps) {
  const { id, state } = session;
  const { known, services, frontends, port, service, up, choose } = useTarget(session);
  const page = usePage(session, port, known?.rules);
  const { offers, decline } = useOffers(
    id,
    (known?.ports ?? []).filter(({ port }) => !session.companionPorts.includes(port)),
  );
  const [device, setDevice] = useRemembered('preview/device', FIRST_DEVICE);
  const [recent] = useRemembered<string[]>(routesKey(id, page.place?.port ?? 0), []);
  const [logsOpen] = useLogsOpen();
  const [wantsFull, setFull] = useState(false);
  const full = wantsFull && active;
  const address = useRef<HTMLInputElement>(null);
  const area = useRef<HTMLDivElement>(null);
  const room = useSize(area);
  const scale = scaleToFit(device, {
    width: room.width - 2 * STAGE_MARGIN_PX,
    height: room.height - 2 * STAGE_MARGIN_PX,
  });
  const { on, pixelRatio, touch, scheme } = device;
  const emulation = useMemo(
    () => (on ? { pixelRatio, touch, scheme } : { pixelRatio: 0, touch: false, scheme: 'system' as const }),
    [on, pixelRatio, touch, scheme],
  );

  const mounted = Boolean(page.url) && up && (state === 'ready' || state === 'paused');
  const shown = mounted && state === 'ready';
  const forget = useEffectEvent(page.forget);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these means another frame
  useEffect(() => () => forget(), [mounted, page.frameKey]);

  const { port: shownPort, route } = page.place ?? {};
  const { width, height } = on ? device : room;
  useEffect(() => {
    if (!mounted || !shownPort || !route || width === 0) return;
    const context = { port: shownPort, route, viewport: { width, height } };
    const timer = setTimeout(
      () => api.preview.show.mutate({ id, context }).catch(() => {}),
      TELL_CONTEXT_AFTER_MS,
    );
    return () => clearTimeout(timer);
  }, [id, mounted, shownPort, route, width, height]);

  // A page keeps the policy that it came with, so going offline must reach one that is open.
  const mode = useRef(session.network);
  const reload = useEffectEvent(page.restart);
  useEffect(() => {
    if (mode.current !== session.network) reload();
    mode.current = session.network;
  }, [session.network]);

  const onEscape = useEffectEvent(() => {
    if (page.picking || page.picked.length > 0) page.pick(false);
    else setFull(false);
  });
  useEffect(() => {
    if (!active) return setFull(false);
    const onKey = (event: KeyboardEvent) =>
      event.key === 'Escape' && !event.defaultPrevented && !isDialogOpen() && onEscape();
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [active]);

  function show(next: number) {
    choose(next);
    if (next !== shownPort) page.restart();
  }
  const expose = (next: number) =>
    attempt(async () => {
      const url = await exposePort(id, next);
      if (!up && url.startsWith('http')) show(next);
    });
  function go(typed: string) {
    const to = parseAddress(typed, shownPort ?? 0, known?.rules.origins ?? {});
    if (!to) return toast("The address bar takes a path, or an address on one of the session's ports.");
    if (to.port === shownPort) return to.route === route ? page.refresh() : page.go(to);
    remember(routesKey(id, to.port), withRecent(recall(routesKey(id, to.port), []), to.route));
    show(to.port);
  }
  async function fix() {
    if (page.fault) await fixFault(id, page.fault);
    page.change({ fault: null });
    setFull(false);
  }
  const editAddress = () => requestAnimationFrame(() => address.current?.focus());
  const actions = useActions({
    session,
    active,
    page,
    shown,
    device,
    setDevice,
    full,
    setFull,
    show,
    editAddress,
    fix,
  });
  useServiceCommands(session, services);

  const unexposed = page.url ? undefined : (port ?? offers[0]);
  const offered = offers.find((each) => each !== unexposed);
  function cover() {
    if (state !== 'ready') return <NotReady session={session} preview />;
    if (session.network === 'none') return <NoNetwork id={id} />;
    if (!known || mounted) return null;
    if (unexposed) {
      const exposeIt = () =>
        port ? attempt(() => api.preview.expose.mutate({ id, port, kind: 'http' })) : expose(unexposed);
      return (
        <NotExposed port={unexposed} onExpose={exposeIt} onBack={port ? () => choose(null) : undefined} />
      );
    }
    return port ? <NotListening id={id} port={port} service={service} /> : <NothingYet session={session} />;
  }
  const covering = cover();

  return (
    <div className={classes('pane preview', full && 'full')}>
      <Toolbar {...actions} frontends={frontends} port={shownPort} onChoose={show}>
        <AddressBar ref={address} route={route ?? ''} recent={recent} disabled={!page.place} onGo={go} />
      </Toolbar>
      {on && <DeviceBar device={device} scale={scale} onChange={setDevice} />}
      {known && state === 'ready' && session.network !== 'none' && (
        <Notices
          {...known}
          session={session}
          page={page}
          onGo={go}
          offer={
            offered ? { port: offered, accept: () => expose(offered), decline: () => decline(offered) } : null
          }
        />
      )}
      <Group className="pane" orientation="vertical">
        <Panel id="preview-page" minSize={80} style={{ overflow: 'hidden' }}>
          <div ref={area} className="pane">
            {mounted && known && page.url && (
              <div className="pane" inert={!shown}>
                <Stage device={device} scale={scale} onResize={setDevice}>
                  <Frame
                    key={page.frameKey}
                    ref={page.frame}
                    title="Preview"
                    slug={session.slug}
                    url={page.url}
                    rules={known.rules}
                    emulation={emulation}
                    onMessage={page.onMessage}
                    onLoad={page.onLoad}
                  />
                </Stage>
                {page.picked.length > 0 ? (
                  <PickCard id={id} page={page} cwd={service?.cwd} onLeave={() => setFull(false)} />
                ) : (
                  page.fault &&
                  !page.picking && <FaultCard id={id} page={page} fault={page.fault} onFix={fix} />
                )}
              </div>
            )}
            {covering && <div className={classes('preview-cover', mounted && 'over-page')}>{covering}</div>}
          </div>
        </Panel>
        {logsOpen && (
          <>
            <Divider label="Logs height" />
            <SidePanel name="logs" defaultSize={240} minSize={110}>
              <LogsDrawer
                session={session}
                services={services}
                active={active}
                onLeave={() => setFull(false)}
              />
            </SidePanel>
          </>
        )}
      </Group>
    </div>
  );
}
