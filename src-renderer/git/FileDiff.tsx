import { ChevronDown, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { PathLabel } from '../files/PathLabel.tsx';
import { classes } from '../ui/classes.ts';
import { Counts, Diff, useDiff } from './Diff.tsx';
import { countLines } from './diffModel.ts';

const COMPACT_ROWS = 24;

interface Props {
  path: string;
  /** `null` where the file does not exist. */
  before: string | null;
  after: string | null;
  /** For a card in the chat: smaller, and only its first lines until more are asked for. */
  compact?: boolean;
}

/** One file's change, with its name and counts. It does not load Monaco. */
export function FileDiff({ path, before, after, compact }: Props) {
  const diff = useDiff(before, after);
  const [open, setOpen] = useState(true);
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <div className={classes('diff-card', compact && 'compact')}>
      <div className="diff-head row">
        <button type="button" className="row grow" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron aria-hidden />
          <PathLabel path={path} />
          {before === null && <span className="badge success">New</span>}
          {after === null && <span className="badge danger">Deleted</span>}
        </button>
        <Counts {...countLines(diff.blocks)} />
      </div>
      {open &&
        (diff.blocks.some(({ changed }) => changed) ? (
          <Diff diff={diff} pageRows={compact ? COMPACT_ROWS : undefined} />
        ) : (
          <p className="diff-note">{before || after ? 'The text is the same.' : 'The file is empty.'}</p>
        ))}
    </div>
  );
}

export default FileDiff;
