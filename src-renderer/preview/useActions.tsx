import {
  ArrowLeft,
  ArrowRight,
  Bug,
  EthernetPort,
  ExternalLink,
  Globe,
  Link,
  Maximize2,
  Minimize2,
  MonitorSmartphone,
  RotateCw,
  RotateCwSquare,
  ScrollText,
  SquareDashedMousePointer,
  Wrench,
} from 'lucide-react';
import type { Session } from '../api/client.ts';
import { desktop } from '../api/launch.ts';
import { useCommands } from '../commands/registry.ts';
import { useGitActions } from '../git/toolbar.ts';
import { showTab } from '../navigation/navigation.ts';
import { useSandboxActions } from '../sandbox/toolbar.tsx';
import { useLogsOpen } from '../services/actions.ts';
import { openDialog } from '../ui/Dialog.tsx';
import { copyText } from '../ui/toasts.tsx';
import { type Device, rotated } from './devices.ts';
import { HostsDialog } from './HostsDialog.tsx';
import { PortsDialog } from './PortsDialog.tsx';
import type { Action } from './Toolbar.tsx';
import type { Page } from './usePage.ts';

interface Controls {
  session: Session;
  active: boolean;
  page: Page;
  /** A page is shown, and nothing covers it. */
  shown: boolean;
  device: Device;
  setDevice(device: Device): void;
  full: boolean;
  setFull(full: boolean): void;
  show(port: number): void;
  editAddress(): void;
  fix(): unknown;
}

/** The toolbar's actions. Preview's own are in the palette too, and bring the tab to the front from there. */
export function useActions({
  session,
  active,
  page,
  shown,
  device,
  setDevice,
  full,
  setFull,
  ...more
}: Controls) {
  const { id } = session;
  const [logs, setLogs] = useLogsOpen();
  const action = (
    name: string,
    label: string,
    icon: Action['icon'],
    run: () => unknown,
    rest: Partial<Action> = {},
  ): Action => ({
    id: `preview.${name}`,
    label,
    icon,
    run,
    ...rest,
  });
  const url = page.url ?? '';
  const leading = [
    action('back', 'Back', ArrowLeft, page.back, { disabled: !shown || !page.canGoBack }),
    action('forward', 'Forward', ArrowRight, page.forward, { disabled: !shown || !page.canGoForward }),
    action('refresh', 'Refresh', RotateCw, page.refresh, { disabled: !shown, keys: 'Mod+Alt+R' }),
  ];
  const fullPreview = action(
    'full',
    full ? 'Exit full preview' : 'Full preview',
    full ? Minimize2 : Maximize2,
    () => setFull(!full),
    { keys: 'Mod+Alt+F' },
  );
  const own = [
    action('pick', 'Pick', SquareDashedMousePointer, () => page.pick(!page.picking), {
      disabled: !shown || !page.live,
      pressed: page.picking,
      keys: 'Mod+Alt+P',
    }),
    action(
      'responsive',
      'Responsive mode',
      MonitorSmartphone,
      () => setDevice({ ...device, on: !device.on }),
      {
        pressed: device.on,
        keys: 'Mod+Shift+M',
      },
    ),
    // From another tab the drawer is out of sight, and so is to be shown.
    action('logs', 'Show logs', ScrollText, () => setLogs(!logs || !active), {
      pressed: logs,
      keys: 'Ctrl+`',
    }),
    action('open', 'Open in new tab', ExternalLink, () => open(url, '_blank', 'noopener'), {
      disabled: !url,
    }),
    fullPreview,
  ];
  const inMenu = [
    action('ports', 'Ports', EthernetPort, () => void openDialog(<PortsDialog id={id} onShow={more.show} />)),
    action(
      'hosts',
      'Outside hosts',
      Globe,
      () => void openDialog(<HostsDialog id={id} onChange={page.refresh} />),
    ),
    action('copy', 'Copy address', Link, () => copyText(url), { disabled: !url }),
  ];
  const tools = desktop
    ? [
        action('devtools', 'Developer tools', Bug, () => page.frame.current?.openDevTools?.(), {
          disabled: !shown,
        }),
      ]
    : [];
  const paletteOnly = [
    action('address', 'Go to a route', ArrowRight, more.editAddress, { disabled: !url, keys: 'Mod+Alt+A' }),
    action('rotate', 'Rotate the device', RotateCwSquare, () => setDevice(rotated(device)), {
      disabled: !device.on,
    }),
    action('fix', "Fix the page's error", Wrench, more.fix, { disabled: !page.fault }),
  ];
  const git = useGitActions(session);
  useCommands(
    [...leading, ...own, ...tools, ...inMenu, ...paletteOnly, ...git].map(({ label, run, ...rest }) => ({
      ...rest,
      title: label,
      group: 'Preview',
      inTerminal: true,
      run() {
        showTab(id, 'preview');
        return run();
      },
    })),
  );
  const others = [...useSandboxActions(session), ...git];
  // In Full preview, the way out never moves into the menu.
  const first = full ? [fullPreview, ...own.slice(0, -1)] : own;
  return {
    leading,
    trailing: [...first, ...tools, ...inMenu.map((each) => ({ ...each, inMenu: true })), ...others],
  };
}
