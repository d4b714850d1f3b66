import { AppWindow, MousePointerClick, X } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef } from 'react';
import type { Session } from '../api/client.ts';
import { Viewer } from '../awake/Viewer.tsx';
import { selectSession } from '../navigation/navigation.ts';
import { type Preset, scaleToFit } from '../preview/devices.ts';
import { Frame } from '../preview/Frame.tsx';
import { NoNetwork, NotListening } from '../preview/Trouble.tsx';
import { usePage } from '../preview/usePage.ts';
import { useTarget } from '../preview/useTarget.ts';
import { NotReady } from '../sandbox/NotReady.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { classes } from '../ui/classes.ts';
import { Empty } from '../ui/states.tsx';
import type { Size } from '../ui/useSize.ts';
import { useSize } from '../ui/useSize.ts';
import type { Mirror } from './mirror.ts';
import { showCompare } from './mode.ts';
import { useMirrored } from './useMirrored.ts';

/** No app is made for less than a small phone, so a narrower pane shrinks its page. */
const NARROWEST_PX = 360;

/** One app of a comparison. */
export interface Side {
  key: string;
  name: string;
  session: Session;
  /** Its own size, whatever the others have. */
  device?: Preset;
  /** Shown in place of the app. */
  cover?: ReactNode;
  /** When this changes, the page is loaded afresh and its errors are counted anew. */
  version?: string | null;
  head: ReactNode;
  /** `errors` is `null` while no page is loaded. */
  foot(errors: string[] | null): ReactNode;
}

export type Place = 'beside' | 'under' | 'over' | 'away';

interface Props {
  side: Side;
  mirror: Mirror;
  port: number | undefined;
  route: string;
  /** Without one the page takes the pane's size. */
  device: Preset | undefined;
  /** Without one the page is as large as fits. */
  scale?: number;
  place: Place;
  reloads: number;
  /** The pointer is over its page. */
  pointed: boolean;
  point(isIn: boolean): void;
  /** Drawn over the page. */
  children?: ReactNode;
}

export function AppPane({ side, mirror, port, route, device, place, reloads, children, ...given }: Props) {
  const { pointed, point } = given;
  const { key, name, session } = side;
  const { id, state } = session;
  const { known, services, up } = useTarget(session, port);
  const page = usePage(session, port, known?.rules);
  const mirrored = useMirrored(key, mirror, page, port);
  const area = useRef<HTMLDivElement>(null);
  const room = useSize(area);
  const scale = device
    ? (given.scale ?? scaleToFit(device, room))
    : Math.min(1, room.width / NARROWEST_PX) || 1;
  const size: Size = device ?? { width: room.width / scale, height: room.height / scale };
  const emulation = useMemo(
    () => ({ pixelRatio: device?.pixelRatio ?? 0, touch: false, scheme: 'system' as const }),
    [device],
  );

  const origin = port && known?.rules.origins[port];
  const mounted = Boolean(origin) && up && !side.cover && (state === 'ready' || state === 'paused');
  // A page that was up before its API has errors that are no fault of the app's, so it is loaded once more.
  const listens = (wanted?: number) =>
    !wanted || known?.ports.some((each) => each.port === wanted && each.process !== null);
  const whole = useRef(false);
  whole.current = mounted && (whole.current || services.every((each) => listens(each.port)));
  const frameKey = `${port} ${whole.current} ${reloads} ${side.version} ${session.network}`;
  const forget = useEffectEvent(mirrored.forget);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these means another frame
  useEffect(() => () => forget(), [mounted, frameKey]);

  const leave = () => (session.helperOf ? selectSession(id) : showCompare(id, null));
  function cover() {
    if (side.cover) return side.cover;
    if (state !== 'ready') return <NotReady session={session} preview />;
    if (session.network === 'none') return <NoNetwork id={id} />;
    if (!known || mounted) return null;
    if (port && origin)
      return (
        <NotListening
          id={id}
          port={port}
          service={services.find((each) => each.port === port)}
          onLogs={leave}
        />
      );
    const back = <Button onClick={leave}>Go to Preview</Button>;
    return (
      <Empty
        icon={AppWindow}
        title="No app to show"
        text="Compare shows a service's page, on an exposed port."
        actions={back}
      />
    );
  }
  const covering = cover();
  const elsewhere = mounted && page.live && page.place?.route !== route && page.place?.route;

  return (
    <section className="compare-pane" aria-label={name} data-place={place} inert={place === 'away'}>
      <div className="compare-head">{side.head}</div>
      <div ref={area} className="compare-room">
        <div
          className={classes('compare-device', !mounted && 'blank')}
          style={mounted ? { width: size.width * scale, height: size.height * scale } : undefined}
        >
          <div className="compare-clip">
            {mounted && known && (
              <div
                className="compare-screen"
                data-pane={key}
                inert={state !== 'ready'}
                style={{ width: size.width, height: size.height, transform: `scale(${scale})` }}
                onPointerOver={() => point(true)}
                // A finger leaves whenever it is lifted.
                onPointerLeave={({ pointerType }) => pointerType === 'touch' || point(false)}
              >
                <Frame
                  key={frameKey}
                  ref={page.frame}
                  title={name}
                  slug={session.slug}
                  url={origin + route}
                  rules={known.rules}
                  emulation={emulation}
                  onMessage={mirrored.onMessage}
                  onLoad={page.onLoad}
                />
                {/* A frame keeps the pointer to itself, so this is how the workbench sees it come. */}
                {!pointed && <div className="compare-threshold" />}
              </div>
            )}
            {covering && <div className={classes('preview-cover', mounted && 'over-page')}>{covering}</div>}
          </div>
          <div className="compare-notes" role="status">
            {elsewhere && <span className="compare-note truncate">At {elsewhere}</span>}
            {mirrored.missing && (
              <span className="compare-note row">
                <MousePointerClick aria-hidden />
                <span className="truncate">{mirrored.missing}</span>
                <IconButton small icon={X} label="Dismiss" onClick={mirrored.dismiss} />
              </span>
            )}
          </div>
          {children}
        </div>
      </div>
      <div className="compare-foot">{side.foot(mounted && page.live ? mirrored.errors : null)}</div>
      <Viewer session={session} inCompare />
    </section>
  );
}
