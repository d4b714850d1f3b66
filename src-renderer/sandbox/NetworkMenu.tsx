import { Ban, ChevronDown, Globe, WifiOff } from 'lucide-react';
import { api, type Session } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { Button } from '../ui/Button.tsx';
import { Menu, MenuItem } from '../ui/Menu.tsx';
import { attempt } from '../ui/toasts.tsx';

export const NETWORK_MODES = [
  {
    value: 'offline',
    label: 'Offline',
    icon: WifiOff,
    hint: 'The network is there while setup runs, then gone.',
  },
  {
    value: 'online',
    label: 'Online',
    icon: Globe,
    hint: 'The sandbox can reach the internet and your local network.',
  },
  { value: 'none', label: 'None', icon: Ban, hint: 'No network even for setup, and no preview.' },
] as const;

export const networkMode = (value: Session['network']) =>
  NETWORK_MODES.find((mode) => mode.value === value) ?? NETWORK_MODES[0];

export function NetworkMenu({ session: { id, network, state } }: { session: Session }) {
  const current = networkMode(network);
  const choose = (mode: Session['network']) => api.sandbox.setNetwork.mutate({ id, mode });
  useCommands(
    NETWORK_MODES.map(({ value, label, icon }) => ({
      id: `network.${value}`,
      title: `Switch the network to ${label}`,
      group: 'Session',
      icon,
      disabled: value === network,
      run: () => choose(value),
    })),
  );
  return (
    <Menu
      trigger={
        <Button
          variant="ghost"
          icon={current.icon}
          className="network-mode"
          data-mode={network}
          aria-label={`Network: ${current.label}`}
          disabled={state === 'preparing'}
        >
          {network === 'none' ? 'No network' : current.label}
          <ChevronDown aria-hidden />
        </Button>
      }
    >
      {NETWORK_MODES.map(({ value, label, icon, hint }) => (
        <MenuItem
          key={value}
          icon={icon}
          hint={hint}
          checked={value === network}
          onSelect={() => attempt(() => choose(value))}
        >
          {label}
        </MenuItem>
      ))}
    </Menu>
  );
}
