import { Check, type LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { classes } from './classes.ts';
import { describeKeys } from './keys.ts';

export function Menu({
  trigger,
  align = 'end',
  children,
}: {
  trigger: ReactNode;
  align?: 'start' | 'end';
  children: ReactNode;
}) {
  return (
    <DropdownMenu.Root>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" align={align} sideOffset={4} collisionPadding={8}>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

interface MenuItemProps {
  icon?: LucideIcon;
  hint?: string;
  keys?: string;
  checked?: boolean;
  danger?: boolean;
  disabled?: boolean;
  onSelect(): void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, hint, keys, checked, danger, children, ...rest }: MenuItemProps) {
  const role = checked === undefined ? {} : { role: 'menuitemradio', 'aria-checked': checked };
  return (
    <DropdownMenu.Item className={classes('menu-item', danger && 'danger')} {...role} {...rest}>
      {Icon && <Icon aria-hidden />}
      <div className="grow">
        {children}
        {hint && <div className="field-hint">{hint}</div>}
      </div>
      {keys && <kbd>{describeKeys(keys)}</kbd>}
      {checked && <Check aria-hidden />}
    </DropdownMenu.Item>
  );
}

export const MenuSeparator = () => <DropdownMenu.Separator className="menu-separator" />;
