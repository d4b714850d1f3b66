import { useMutation } from '@tanstack/react-query';
import { Dialog as Radix } from 'radix-ui';
import { createContext, isValidElement, type ReactNode, use, useState } from 'react';
import { create } from 'zustand';
import { problemOf } from '../api/problem.ts';
import { Button } from './Button.tsx';
import { classes } from './classes.ts';
import { ProblemNotice } from './states.tsx';

const useDialogs = create<{ open: { key: number; node: ReactNode; close(): void }[] }>(() => ({ open: [] }));
const CloseContext = createContext(() => {});
let nextKey = 0;

/** Shows a dialog above any others. Resolves when it closes. */
export function openDialog(node: ReactNode): Promise<void> {
  return new Promise((resolve) => {
    const key = nextKey++;
    const close = () => {
      useDialogs.setState(({ open }) => ({ open: open.filter((each) => each.key !== key) }));
      resolve();
    };
    useDialogs.setState(({ open }) => ({ open: [...open, { key, node, close }] }));
  });
}

export const isDialogOpen = (): boolean => useDialogs.getState().open.length > 0;

export const useDialogIs = (type: unknown): boolean =>
  useDialogs(({ open }) => open.some(({ node }) => isValidElement(node) && node.type === type));

export const useCloseDialog = () => use(CloseContext);

export function DialogHost() {
  return useDialogs(({ open }) => open).map(({ key, node, close }) => (
    <CloseContext key={key} value={close}>
      {node}
    </CloseContext>
  ));
}

/** The bare modal surface. It needs a `DialogTitle` inside. */
export function Modal({
  className,
  sticky,
  children,
}: {
  className?: string;
  sticky?: boolean;
  children: ReactNode;
}) {
  const close = useCloseDialog();
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  return (
    <Radix.Root open onOpenChange={close}>
      <Radix.Portal>
        <Radix.Overlay className="scrim">
          <Radix.Content
            className={classes('dialog', className)}
            aria-describedby={undefined}
            onInteractOutside={(event) =>
              (sticky || (event.target as Element).closest('.toasts')) && event.preventDefault()
            }
            onCloseAutoFocus={(event) => {
              event.preventDefault();
              if (document.activeElement === document.body) opener?.focus();
            }}
          >
            {children}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

export const DialogTitle = Radix.Title;

interface DialogProps {
  title: string;
  description?: ReactNode;
  wide?: boolean;
  /** The main button. The dialog closes when `run` resolves with anything but `false`, and shows what it throws. */
  action?: { label: string; run(): unknown; danger?: boolean; disabled?: boolean };
  /** More for the footer, at its left. */
  aside?: ReactNode;
  children?: ReactNode;
}

export function Dialog({ title, description, wide, action, aside, children }: DialogProps) {
  const close = useCloseDialog();
  const submit = useMutation({ mutationFn: async () => (await action?.run()) !== false && close() });
  return (
    // A stray click must not throw away a long form.
    <Modal className={classes(wide && 'wide')} sticky={wide && Boolean(action)}>
      <form
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          if (!action?.disabled && !submit.isPending) submit.mutate();
        }}
      >
        <div className="dialog-head">
          <Radix.Title>{title}</Radix.Title>
          {description && <p>{description}</p>}
        </div>
        <div className="dialog-body stack">
          {children}
          {submit.error && problemOf(submit.error).code !== 'sandbox-limit' && (
            <div ref={(element) => element?.scrollIntoView()}>
              <ProblemNotice problem={problemOf(submit.error)} />
            </div>
          )}
        </div>
        <div className="dialog-foot row">
          {aside && <div className="grow row">{aside}</div>}
          <Button onClick={close}>{action ? 'Cancel' : 'Close'}</Button>
          {action && (
            <Button
              type="submit"
              variant={action.danger ? 'danger' : 'primary'}
              busy={submit.isPending}
              disabled={action.disabled}
            >
              {action.label}
            </Button>
          )}
        </div>
      </form>
    </Modal>
  );
}

export async function confirm({
  label,
  danger,
  ...rest
}: Pick<DialogProps, 'title' | 'description' | 'children'> & { label: string; danger?: boolean }) {
  let agreed = false;
  await openDialog(<Dialog {...rest} action={{ label, danger, run: () => (agreed = true) }} />);
  return agreed;
}
