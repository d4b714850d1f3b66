import { Ban, ChevronDown, Globe, Timer, WifiOff } from 'lucide-react';
import { useEffect, useState } from 'react';
import { api, type Session } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { Button } from '../ui/Button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu.tsx';
import { attempt } from '../ui/toasts.tsx';
import { GO_ONLINE, goOnline } from './goOnline.ts';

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

function TimeLeft({ until }: { until: number }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((count) => count + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.ceil((until - Date.now()) / 1000));
  return (
    <span className="time-left">{`Online ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`}</span>
  );
}

export function NetworkMenu({
  session: { id, network, networkNow, state, onlineUntil },
}: {
  session: Session;
}) {
  const current = networkMode(network);
  const choose = (mode: Session['network']) => api.sandbox.setNetwork.mutate({ id, mode });
  useCommands([
    {
      id: 'network.timed',
      title: GO_ONLINE,
      group: 'Session',
      icon: Timer,
      disabled: network !== 'offline',
      run: () => goOnline(id),
    },
    ...NETWORK_MODES.map(({ value, label, icon }) => ({
      id: `network.${value}`,
      title: `Switch the network to ${label}`,
      group: 'Session',
      icon,
      disabled: value === network && !onlineUntil,
      run: () => choose(value),
    })),
  ]);
  return (
    <Menu
      trigger={
        <Button
          variant="ghost"
          icon={onlineUntil ? Globe : current.icon}
          className="network-mode"
          data-mode={networkNow}
          aria-label={`Network: ${onlineUntil ? 'Online for a while' : current.label}`}
          disabled={state === 'preparing'}
        >
          {onlineUntil ? <TimeLeft until={onlineUntil} /> : network === 'none' ? 'No network' : current.label}
          <ChevronDown aria-hidden />
        </Button>
      }
    >
      {NETWORK_MODES.map(({ value, label, icon, hint }) => (
        <MenuItem
          key={value}
          icon={icon}
          hint={hint}
          checked={value === network && !onlineUntil}
          onSelect={() => attempt(() => choose(value))}
        >
          {label}
        </MenuItem>
      ))}
      {network === 'offline' && (
        <>
          <MenuSeparator />
          <MenuItem
            icon={Timer}
            hint="Then it is offline again."
            onSelect={() => attempt(() => goOnline(id))}
          >
            {GO_ONLINE}
          </MenuItem>
        </>
      )}
    </Menu>
  );
}
