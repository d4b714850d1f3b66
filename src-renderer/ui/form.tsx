import { Check, ChevronsUpDown, type LucideIcon } from 'lucide-react';
import { RadioGroup, Checkbox as RadixCheckbox, Select as RadixSelect } from 'radix-ui';
import { type ComponentProps, createContext, type ReactNode, use, useId } from 'react';
import { classes } from './classes.ts';

/** What ties a control to the label and hint of the field around it. */
const FieldContext = createContext<{ id?: string; 'aria-describedby'?: string; 'aria-invalid'?: boolean }>(
  {},
);

interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: string;
  /** Shown after the label. */
  aside?: ReactNode;
  children: ReactNode;
}

export function Field({ label, hint, error, aside, children }: FieldProps) {
  const id = useId();
  const note = error ?? hint;
  return (
    <div className="field">
      <div className="row">
        <label className="field-label" htmlFor={id}>
          {label}
        </label>
        {aside}
      </div>
      <FieldContext
        value={{ id, 'aria-describedby': note ? `${id}-note` : undefined, 'aria-invalid': Boolean(error) }}
      >
        {children}
      </FieldContext>
      {note && (
        <p id={`${id}-note`} className={error ? 'field-error' : 'field-hint'}>
          {note}
        </p>
      )}
    </div>
  );
}

type TextProps<Tag extends 'input' | 'textarea'> = Omit<ComponentProps<Tag>, 'onChange' | 'value'> & {
  value: string;
  onChange(value: string): void;
  mono?: boolean;
};

export function Input({ onChange, mono, className, ...rest }: TextProps<'input'>) {
  return (
    <input
      className={classes('input', mono && 'mono', className)}
      spellCheck={false}
      autoComplete="off"
      onChange={(event) => onChange(event.target.value)}
      {...use(FieldContext)}
      {...rest}
    />
  );
}

/** Grows to show all of its text, so that nothing that is being approved hides past an edge. */
export function TextArea({ onChange, mono, className, ...rest }: TextProps<'textarea'>) {
  return (
    <textarea
      ref={(element) => {
        if (!element) return;
        element.style.height = '0';
        element.style.height = `${element.scrollHeight + 2}px`;
      }}
      rows={1}
      className={classes('input', mono && 'mono', className)}
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...use(FieldContext)}
      {...rest}
    />
  );
}

export interface Choice<Value extends string> {
  value: Value;
  label: string;
  icon?: LucideIcon;
  disabled?: boolean;
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value;
  choices: readonly Choice<Value>[];
  onChange(value: Value): void;
  disabled?: boolean;
}

export function Segmented<Value extends string>({
  label,
  value,
  choices,
  onChange,
  disabled,
}: ChoiceProps<Value>) {
  return (
    <RadioGroup.Root
      className="segmented"
      aria-label={label}
      value={value}
      disabled={disabled}
      onValueChange={(next) => onChange(next as Value)}
    >
      {choices.map(({ icon: Icon, ...choice }) => (
        <RadioGroup.Item key={choice.value} value={choice.value} disabled={choice.disabled}>
          {Icon && <Icon aria-hidden />}
          {choice.label}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  );
}

export function Select<Value extends string>({
  label,
  value,
  choices,
  onChange,
  disabled,
  placeholder,
}: ChoiceProps<Value> & { placeholder?: string }) {
  return (
    <RadixSelect.Root
      value={value}
      disabled={disabled}
      onValueChange={(next) => next && onChange(next as Value)}
    >
      <RadixSelect.Trigger className="input select" aria-label={label} {...use(FieldContext)}>
        <RadixSelect.Value placeholder={placeholder} />
        <ChevronsUpDown aria-hidden />
      </RadixSelect.Trigger>
      <RadixSelect.Portal>
        <RadixSelect.Content className="menu" position="popper" sideOffset={4} collisionPadding={8}>
          <RadixSelect.Viewport>
            {choices.map((choice) => (
              <RadixSelect.Item
                key={choice.value}
                className="menu-item"
                value={choice.value}
                disabled={choice.disabled}
              >
                <span className="grow truncate">
                  <RadixSelect.ItemText>{choice.label}</RadixSelect.ItemText>
                </span>
                {choice.value === value && <Check aria-hidden />}
              </RadixSelect.Item>
            ))}
          </RadixSelect.Viewport>
        </RadixSelect.Content>
      </RadixSelect.Portal>
    </RadixSelect.Root>
  );
}

export function Checkbox({
  checked,
  onChange,
  children,
}: {
  checked: boolean;
  onChange(checked: boolean): void;
  children: ReactNode;
}) {
  const id = useId();
  return (
    <label className="row" htmlFor={id}>
      <RadixCheckbox.Root
        id={id}
        className="checkbox"
        checked={checked}
        onCheckedChange={(next) => onChange(next === true)}
      >
        <RadixCheckbox.Indicator>
          <Check aria-hidden />
        </RadixCheckbox.Indicator>
      </RadixCheckbox.Root>
      {children}
    </label>
  );
}
