import { Columns3 } from 'lucide-react';
import type { Session } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { Button, Spinner } from '../ui/Button.tsx';
import { count } from '../ui/format.ts';
import { Menu, MenuItem } from '../ui/Menu.tsx';
import { isBusy, MODES, showCompare, useComparison } from './mode.ts';

export const modeCommands = (id: string) =>
  MODES.map(({ value, label, icon }) => ({
    id: `compare.${value}`,
    title: `Compare: ${label}`,
    group: 'Compare',
    icon,
    run: () => showCompare(id, value),
  }));

/** The way into Compare, beside a session's tabs. */
export function CompareMenu({ session: { id } }: { session: Session }) {
  const ways = useComparison(id, 'ways')?.ways;
  useCommands(modeCommands(id));
  const trigger = (
    <Button variant="ghost" icon={Columns3}>
      Compare
      {ways && (
        <span className="badge accent">
          {ways.some(isBusy) && <Spinner />}
          {count(ways.length, 'way')}
        </span>
      )}
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {MODES.map(({ value, label, icon, hint }) => (
        <MenuItem key={value} icon={icon} hint={hint} onSelect={() => showCompare(id, value)}>
          {label}
        </MenuItem>
      ))}
    </Menu>
  );
}
