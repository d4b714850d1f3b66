import { ChevronDown, Columns3, FileDiff, FlipHorizontal2, Link2, Link2Off, RotateCw } from 'lucide-react';
import { type CSSProperties, useEffect, useRef, useState } from 'react';
import type { ComparisonKind } from '../../src-main/model/comparison.ts';
import type { Session } from '../api/client.ts';
import { recall, remember, useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { AddressBar } from '../preview/AddressBar.tsx';
import { parseAddress, withRecent } from '../preview/routes.ts';
import { routesKey } from '../preview/usePage.ts';
import { useTarget } from '../preview/useTarget.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { classes } from '../ui/classes.ts';
import { Checkbox, Segmented, Select } from '../ui/form.tsx';
import { Menu, MenuItem } from '../ui/Menu.tsx';
import { toast } from '../ui/toasts.tsx';
import { useSize } from '../ui/useSize.ts';
import { AppPane, type Place, type Side } from './AppPane.tsx';
import { Differences } from './Differences.tsx';
import { Mirror, type Mirroring } from './mirror.ts';
import { Slider } from './Slider.tsx';
import { commonScale, SIZES } from './sizes.ts';

const LAYOUTS = [
  { value: 'beside', label: 'Side by side', icon: Columns3 },
  { value: 'overlay', label: 'Overlay', icon: FlipHorizontal2 },
  { value: 'diff', label: 'Diff', icon: FileDiff },
] as const;

const MIRRORINGS = [
  {
    value: 'all',
    label: 'Mirror everything',
    short: 'Mirroring',
    hint: 'Navigation, scrolling, clicks and typing',
  },
  {
    value: 'moves',
    label: 'Mirror navigation and scrolling',
    short: 'Following',
    hint: 'A click acts in its own pane only',
  },
  { value: 'off', label: 'Mirror nothing', short: 'Not mirroring', hint: 'Each pane goes its own way' },
] as const;

const DEVICES = [
  { value: 'Fit', label: 'Fit the pane' },
  ...SIZES.map(({ name }) => ({ value: name, label: name })),
];

/** Tab is the one way into a pane, beside the pointer, that the workbench can see for itself. */
function useTabbing(mirror: Mirror): void {
  useEffect(() => {
    const listening = new AbortController();
    const onKey = ({ key }: KeyboardEvent) => {
      if (key !== 'Tab') return;
      setTimeout(() => {
        const pane = document.activeElement?.closest<HTMLElement>('[data-pane]')?.dataset.pane;
        if (pane) mirror.tabbedInto(pane);
      }, TAB_ARRIVES_MS);
    };
    const onFocus = ({ target }: FocusEvent) => (target as Element).closest('[data-pane]') || mirror.left();
    addEventListener('keydown', onKey, listening);
    addEventListener('focusin', onFocus, listening);
    return () => listening.abort();
  }, [mirror]);
}
/** The focus goes to another process, and the workbench hears of it a moment later. */
const TAB_ARRIVES_MS = 100;

interface Props {
  session: Session;
  sides: Side[];
  /** Without one, all sides are the same app. */
  kind?: ComparisonKind;
}

/** Apps at one route, beside or over each other, and the diff between them. */
export function Board({ session, sides, kind }: Props) {
  const { id } = session;
  const { port, frontends, known, choose } = useTarget(session);
  const [recent] = useRemembered<string[]>(routesKey(id, port ?? 0), []);
  const [moved, setMoved] = useState<string>();
  const [mirror] = useState(() => new Mirror(setMoved));
  // The session's own Preview carries on from here.
  useEffect(() => {
    const key = routesKey(id, port ?? 0);
    if (moved) remember(key, withRecent(recall(key, []), moved));
  }, [id, port, moved]);
  const [starts] = useState(() => new Map<number | undefined, string>());
  if (!starts.has(port)) starts.set(port, recall<string[]>(routesKey(id, port ?? 0), [])[0] ?? '/');
  const route = moved ?? starts.get(port) ?? '/';
  // Panes of one app share its data, so a mirrored click would do its work three times.
  const [mirroring, setMirroring] = useRemembered<Mirroring>(
    `compare/mirroring/${kind ?? 'sizes'}`,
    kind ? 'all' : 'moves',
  );
  mirror.mirroring = mirroring;
  useTabbing(mirror);
  const [pointed, setPointed] = useState<string | null>(null);
  function point(key: string, isIn: boolean) {
    if (isIn) mirror.pointerIn(key);
    else mirror.pointerOut(key);
    setPointed((old) => (isIn ? key : old === key ? null : old));
  }

  const [layout, setLayout] = useState<(typeof LAYOUTS)[number]['value']>('beside');
  const [deviceName, setDevice] = useRemembered('compare/device', 'Fit');
  const [reloads, setReloads] = useState(0);
  const [split, setSplit] = useState(50);
  const [blend, setBlend] = useState(false);
  const [pair, setPair] = useState<string[]>([]);
  const address = useRef<HTMLInputElement>(null);
  const grid = useRef<HTMLDivElement>(null);
  const room = useSize(grid);

  const choices = sides.map(({ key, name }) => ({ value: key, label: name }));
  if (layout === 'diff' && kind === 'ways') choices.push({ value: 'start', label: 'The start' });
  const keys = choices.map(({ value }) => value);
  const left = keys.find((key) => key === pair[0]) ?? keys[0] ?? '';
  const right =
    keys.find((key) => key === pair[1] && key !== left) ?? keys.find((key) => key !== left) ?? left;
  const overlaid = layout === 'overlay';
  const placeOf = (key: string): Place =>
    !overlaid ? 'beside' : key === left ? 'under' : key === right ? 'over' : 'away';

  const reload = () => setReloads(reloads + 1);
  function go(typed: string) {
    const to = parseAddress(typed, port ?? 0, known?.rules.origins ?? {});
    if (!to || to.port !== port) return toast('The address bar takes a path of the app that is shown.');
    if (to.route === route) reload();
    else mirror.go(to.route);
  }
  function mirrorAs(next: Mirroring) {
    setMirroring(next);
    if (mirroring === 'off' && next !== 'off') mirror.go(route);
  }
  const group = 'Compare';
  useCommands([
    { id: 'compare.reload', title: 'Reload all panes', group, icon: RotateCw, run: reload },
    {
      id: 'compare.address',
      title: 'Go to a route in all panes',
      group,
      run: () => requestAnimationFrame(() => address.current?.focus()),
    },
    ...MIRRORINGS.map(({ value, label }) => ({
      id: `compare.mirror.${value}`,
      title: label,
      group,
      disabled: value === mirroring,
      run: () => mirrorAs(value),
    })),
    ...LAYOUTS.map(({ value, label, icon }) => ({
      id: `compare.layout.${value}`,
      title: `Show as: ${label}`,
      group,
      icon,
      disabled: !kind,
      run: () => setLayout(value),
    })),
    ...DEVICES.map(({ value, label }) => ({
      id: `compare.device.${value}`,
      title: `Size of the panes: ${label}`,
      group,
      disabled: !kind,
      run: () => setDevice(value),
    })),
  ]);

  const scale = kind ? undefined : commonScale(room);
  const columns = overlaid
    ? '1fr 1fr'
    : sides.map(({ device }) => (device && scale ? `${device.width * scale}px` : 'minmax(0, 1fr)')).join(' ');
  const mirrorButton = (
    <Button
      variant="ghost"
      icon={mirroring === 'off' ? Link2Off : Link2}
      className={classes(mirroring !== 'off' && 'compare-on')}
    >
      {MIRRORINGS.find(({ value }) => value === mirroring)?.short}
      <ChevronDown aria-hidden />
    </Button>
  );

  return (
    <>
      <div className="toolbar compare-tools">
        <IconButton icon={RotateCw} label="Reload all panes" onClick={reload} />
        {frontends.length > 1 && (
          <Select
            label="Frontend"
            value={String(port)}
            choices={frontends.map((each) => ({ value: String(each.port), label: each.name }))}
            onChange={(next) => [choose(Number(next)), setMoved(undefined)]}
          />
        )}
        <AddressBar ref={address} route={route} recent={recent} disabled={!port} onGo={go} />
        <Menu trigger={mirrorButton}>
          {MIRRORINGS.map(({ value, label, hint }) => (
            <MenuItem
              key={value}
              checked={value === mirroring}
              hint={
                value === 'all' && !kind ? 'The panes share one server, so a click acts three times' : hint
              }
              onSelect={() => mirrorAs(value)}
            >
              {label}
            </MenuItem>
          ))}
        </Menu>
        {kind && (
          <Select label="Size of the panes" value={deviceName} choices={DEVICES} onChange={setDevice} />
        )}
        {kind && (
          <Segmented label="Layout" value={layout} choices={LAYOUTS} onChange={(next) => setLayout(next)} />
        )}
      </div>
      {layout !== 'beside' && (
        <div className="toolbar compare-tools compare-pair">
          <Select
            label="First side"
            value={left}
            choices={choices}
            onChange={(next) => setPair([next, next === right ? left : right])}
          />
          <span className="muted">{overlaid ? 'against' : 'to'}</span>
          <Select
            label="Second side"
            value={right}
            choices={choices}
            onChange={(next) => setPair([next === left ? right : left, next])}
          />
          {overlaid && (
            <Checkbox checked={blend} onChange={setBlend}>
              Light up what differs
            </Checkbox>
          )}
        </div>
      )}
      <div className="pane">
        <div
          ref={grid}
          className={classes(
            'compare-grid',
            overlaid && 'overlaid',
            overlaid && blend && 'blended',
            !kind && 'sizes',
          )}
          inert={layout === 'diff'}
          style={{ gridTemplateColumns: columns, '--split': `${split}%` } as CSSProperties}
        >
          {sides.map((side) => (
            <AppPane
              key={side.key}
              {...{ side, mirror, port, route, scale, reloads }}
              device={side.device ?? SIZES.find(({ name }) => name === deviceName)}
              place={placeOf(side.key)}
              pointed={pointed === side.key}
              point={(isIn) => point(side.key, isIn)}
            >
              {placeOf(side.key) === 'over' && <Slider value={split} onChange={setSplit} />}
            </AppPane>
          ))}
        </div>
        {kind && layout === 'diff' && (
          <div className="compare-diff">
            <Differences
              key={`${left} ${right} ${reloads} ${sides.map(({ version }) => version)}`}
              id={id}
              kind={kind}
              from={left}
              to={right}
            />
          </div>
        )}
      </div>
    </>
  );
}
