import { ChevronDown, Ellipsis } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import type { ToolbarAction } from '../commands/toolbarAction.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu.tsx';
import { attempt } from '../ui/toasts.tsx';
import { useSize } from '../ui/useSize.ts';
import type { Frontend } from './frontends.ts';

export type Action = ToolbarAction & { keys?: string };

const BUTTON_PX = 30;
/** The padding, the least of the address bar, and More actions. */
const FIXED_PX = 16 + 150 + BUTTON_PX;
const SWITCHER_PX = 100;

interface ToolbarProps {
  /** Before the address bar. The last of them is the last to move into More actions. */
  leading: Action[];
  /** After it. The last of them is the first to move. */
  trailing: Action[];
  frontends: Frontend[];
  port: number | undefined;
  onChoose(port: number): void;
  children: ReactNode;
}

export function Toolbar({ leading, trailing, frontends, port, onChoose, children }: ToolbarProps) {
  const bar = useRef<HTMLDivElement>(null);
  const switches = frontends.length > 1;
  const room = Math.floor((useSize(bar).width - FIXED_PX - (switches ? SWITCHER_PX : 0)) / BUTTON_PX);
  const [first, ...others] = trailing.filter(({ inMenu }) => !inMenu);
  const byWorth = [...leading.slice(-1), first, ...leading.slice(0, -1), ...others];
  const shown = new Set(byWorth.slice(0, Math.max(0, room)));
  const moved = [...leading, ...trailing].filter((action) => !shown.has(action) && !action.inMenu);

  const asButton = (action: Action) =>
    shown.has(action) && (
      <IconButton
        key={action.id}
        icon={action.icon}
        label={action.label}
        keys={action.keys}
        disabled={action.disabled}
        aria-pressed={action.pressed}
        onClick={() => attempt(action.run)}
      />
    );
  const asItem = ({ id, icon, keys, disabled, pressed, label, run }: Action) => (
    // After the menu has handed the focus back, since the action may move it.
    <MenuItem
      key={id}
      icon={icon}
      keys={keys}
      disabled={disabled}
      checked={pressed || undefined}
      onSelect={() => setTimeout(attempt, 0, run)}
    >
      {label}
    </MenuItem>
  );
  const name = frontends.find((each) => each.port === port)?.name ?? `Port ${port}`;
  const switcher = (
    <Button variant="ghost" className="frontend" aria-label={`Frontend: ${name}`}>
      <span className="truncate">{name}</span>
      <ChevronDown aria-hidden />
    </Button>
  );

  return (
    <div ref={bar} className="toolbar preview-toolbar">
      {leading.map(asButton)}
      {switches && (
        <Menu align="start" trigger={switcher}>
          {frontends.map((each) => (
            <MenuItem
              key={each.port}
              checked={each.port === port}
              hint={each.hint}
              onSelect={() => onChoose(each.port)}
            >
              {each.name}
            </MenuItem>
          ))}
        </Menu>
      )}
      {children}
      {trailing.map(asButton)}
      <Menu trigger={<IconButton icon={Ellipsis} label="More actions" />}>
        {moved.map(asItem)}
        {moved.length > 0 && <MenuSeparator />}
        {trailing.filter(({ inMenu }) => inMenu).map(asItem)}
      </Menu>
    </div>
  );
}
