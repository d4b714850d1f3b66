import { CircleAlert, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Problem } from '../../src-main/common/errors.ts';
import { Spinner } from './Button.tsx';
import { classes } from './classes.ts';
import { Output } from './Output.tsx';

/** A sentence in which `backticks` mark commands. */
export function Prose({ text }: { text: string }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: parts have no identity but their place
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

interface EmptyProps {
  /** Without one it shows a spinner. */
  icon?: LucideIcon;
  danger?: boolean;
  title: string;
  text?: string;
  actions?: ReactNode;
  children?: ReactNode;
}

/** Fills a pane that has nothing else to show: empty, waiting or failed. */
export function Empty({ icon: Icon, danger, title, text, actions, children }: EmptyProps) {
  return (
    <div className="empty" role={danger ? 'alert' : 'status'}>
      <div className={classes('empty-icon', danger && 'danger')}>
        {Icon ? <Icon aria-hidden /> : <Spinner />}
      </div>
      <h2>{title}</h2>
      {text && (
        <p>
          <Prose text={text} />
        </p>
      )}
      {children}
      {actions && <div className="empty-actions">{actions}</div>}
    </div>
  );
}

export function ProblemState({ problem, actions }: { problem: Problem; actions: ReactNode }) {
  return (
    <Empty danger icon={CircleAlert} title={problem.message} text={problem.fix} actions={actions}>
      {problem.detail && <Output text={problem.detail} />}
    </Empty>
  );
}

interface NoticeProps {
  tone?: 'warning' | 'danger';
  /** As a bar across a pane. */
  flush?: boolean;
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, flush, actions, children }: NoticeProps) {
  const Icon = tone === 'danger' ? CircleAlert : tone === 'warning' ? TriangleAlert : Info;
  return (
    <div className={classes('notice', tone, flush && 'flush')} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon aria-hidden />
      <div className="grow">{children}</div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function ProblemNotice({
  problem,
  ...rest
}: { problem: Problem } & Pick<NoticeProps, 'flush' | 'actions'>) {
  return (
    <Notice tone="danger" {...rest}>
      <Prose text={problem.message} />
      {problem.fix && (
        <p className="muted">
          <Prose text={problem.fix} />
        </p>
      )}
      {problem.detail && <Output text={problem.detail} />}
    </Notice>
  );
}
