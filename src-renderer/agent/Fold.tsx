import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { classes } from '../ui/classes.ts';

interface Props {
  icon: ReactNode;
  label: ReactNode;
  aside?: ReactNode;
  /** How it is until the user decides. */
  open?: boolean;
  className?: string;
  children?: ReactNode;
}

/** One quiet line that opens to show more. */
export function Fold({ icon, label, aside, open: usual = false, className, children }: Props) {
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? usual;
  const head = (
    <>
      {icon}
      <span className={classes('fold-label', !open && 'truncate')}>{label}</span>
      {aside}
    </>
  );
  return (
    <div className={classes('fold', className)}>
      {children ? (
        <button type="button" className="fold-head" aria-expanded={open} onClick={() => choose(!open)}>
          {head}
          <ChevronRight className="fold-chevron" aria-hidden />
        </button>
      ) : (
        <div className="fold-head">{head}</div>
      )}
      {open && children}
    </div>
  );
}
