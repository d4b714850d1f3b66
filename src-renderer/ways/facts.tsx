import { CircleAlert, CircleCheck, CircleDashed, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Spinner } from '../ui/Button.tsx';
import { classes } from '../ui/classes.ts';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { count } from '../ui/format.ts';
import { Output } from '../ui/Output.tsx';

interface FactProps {
  /** Without one it shows a spinner. */
  icon?: LucideIcon;
  tone?: 'good' | 'bad';
  /** Shows more about it. */
  onOpen?(): void;
  children: ReactNode;
}

/** One result under a pane. */
export function Fact({ icon: Icon, tone, onOpen, children }: FactProps) {
  const Tag = onOpen ? 'button' : 'span';
  return (
    <Tag type={onOpen && 'button'} className={classes('compare-fact row', tone)} onClick={onOpen}>
      {Icon ? <Icon aria-hidden /> : <Spinner />}
      <span className="truncate">{children}</span>
    </Tag>
  );
}

export function ErrorsFact({ name, errors }: { name: string; errors: string[] | null }) {
  if (!errors) return <Fact icon={CircleDashed}>No page</Fact>;
  if (errors.length === 0)
    return (
      <Fact icon={CircleCheck} tone="good">
        No browser errors
      </Fact>
    );
  const dialog = (
    <Dialog wide title={`Browser errors of ${name}`} description="Since its page was last loaded afresh.">
      <Output label="Errors" text={errors.join('\n\n')} />
    </Dialog>
  );
  return (
    <Fact icon={CircleAlert} tone="bad" onOpen={() => openDialog(dialog)}>
      {count(errors.length, 'browser error')}
    </Fact>
  );
}

interface HeadProps {
  mark: ReactNode;
  title: string;
  detail?: string;
  children?: ReactNode;
}

export function Head({ mark, title, detail, children }: HeadProps) {
  return (
    <>
      <span className="way-mark" data-way={typeof mark === 'string' ? mark : undefined} aria-hidden>
        {mark}
      </span>
      <div className="grow">
        <h2 className="truncate" title={title}>
          {title}
        </h2>
        {detail && <p className="truncate muted small">{detail}</p>}
      </div>
      {children}
    </>
  );
}
