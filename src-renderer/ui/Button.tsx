import { LoaderCircle, type LucideIcon } from 'lucide-react';
import { Tooltip } from 'radix-ui';
import type { ComponentProps, FocusEvent, ReactNode } from 'react';
import { classes } from './classes.ts';
import { describeKeys } from './keys.ts';

export const Spinner = () => <LoaderCircle className="spinner" aria-hidden />;

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'danger' | 'ghost';
  icon?: LucideIcon;
  small?: boolean;
  busy?: boolean;
}

export function Button({
  variant,
  icon: Icon,
  small,
  busy,
  className,
  children,
  disabled,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={classes('button', variant, small && 'small', className)}
      disabled={disabled || busy}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

/** Focus that a dialog or menu hands over asks for none. A tip would take the Escape that is meant for the dialog. */
const asksForTip = ({ currentTarget: now, relatedTarget: before }: FocusEvent) =>
  now.matches(':focus-visible') && now.closest('.dialog') === (before?.closest('.dialog') ?? null);

export function Tip({ text, keys, children }: { text: string; keys?: string; children: ReactNode }) {
  return (
    <Tooltip.Root disableHoverableContent>
      <Tooltip.Trigger asChild onFocus={(event) => asksForTip(event) || event.preventDefault()}>
        {children}
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content className="tooltip row" sideOffset={6} collisionPadding={8}>
          {text}
          {keys && <kbd>{describeKeys(keys)}</kbd>}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}

export function IconButton({
  label,
  keys,
  className,
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string; keys?: string }) {
  return (
    <Tip text={label} keys={keys}>
      <Button variant="ghost" aria-label={label} className={classes('icon', className)} {...rest} />
    </Tip>
  );
}
