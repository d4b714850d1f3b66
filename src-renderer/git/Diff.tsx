import { MessageSquarePlus, UnfoldVertical } from 'lucide-react';
import { Fragment, type KeyboardEvent, type ReactNode, useMemo, useState } from 'react';
import type { Tint } from '../files/highlight.ts';
import { classes } from '../ui/classes.ts';
import { count } from '../ui/format.ts';
import { type Block, diffBlocks, diffRows, markWords, type Row, splitLines } from './diffModel.ts';
import './diff.css';

/** Rows are drawn this many at a time, so a huge diff cannot stall the window. */
const PAGE_ROWS = 600;
const MAX_LINE_CHARS = 2000;

export type Side = 'old' | 'new';

export function useDiff(before: string | null, after: string | null) {
  return useMemo(() => {
    const lines = { old: splitLines(before), new: splitLines(after) };
    return { lines, blocks: diffBlocks(lines.old, lines.new) };
  }, [before, after]);
}

interface DiffProps {
  diff: ReturnType<typeof useDiff>;
  split?: boolean;
  pageRows?: number;
  /** Syntax colours, by line. */
  tints?: Record<Side, Tint[][]>;
  /** Buttons for one change. */
  hunkActions?(block: Block): ReactNode;
  /** Lines count from 1. */
  onComment?(side: Side, line: number, code: string): void;
  below?(side: Side, line: number): ReactNode;
}

/** A diff is one stop for Tab; the arrow keys go from line to line. */
function moveBetweenLines(event: KeyboardEvent<HTMLElement>) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(event.target as Element).matches('.diff-comment')) return;
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('.diff-comment')];
  buttons[buttons.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}

export function Diff({
  diff: { lines, blocks },
  split = false,
  pageRows = PAGE_ROWS,
  tints,
  hunkActions,
  onComment,
  below,
}: DiffProps) {
  const [opened, setOpened] = useState<ReadonlySet<number>>(new Set());
  const [limit, setLimit] = useState(pageRows);
  const rows = useMemo(() => [...diffRows(blocks, split, opened)], [blocks, split, opened]);
  const first = rows.find((row) => row.kind === 'line' && row.changed);

  function half(row: Row & { kind: 'line' }, side: Side) {
    const index = row[side];
    if (index === undefined) return <div className="diff-line absent" />;
    const other = side === 'old' ? 'new' : 'old';
    const whole = lines[side][index] ?? '';
    const number = (each: Side) => (
      <span className="diff-number">{row[each] === undefined ? '' : row[each] + 1}</span>
    );
    return (
      <div className={classes('diff-line', row.changed && side)}>
        {!split && number('old')}
        {number(split ? side : 'new')}
        <span className="diff-sign">
          {row.changed && (side === 'old' ? '−' : '+')}
          {onComment && (
            <button
              type="button"
              className="diff-comment"
              tabIndex={row === first ? 0 : -1}
              aria-label={`Comment on ${side === 'old' ? 'old ' : ''}line ${index + 1}`}
              onClick={() => onComment(side, index + 1, shown(whole))}
            >
              <MessageSquarePlus aria-hidden />
            </button>
          )}
        </span>
        <Code
          line={whole}
          tints={tints?.[side][index]}
          twin={row.changed ? lines[other][row.twin ?? row[other] ?? -1] : undefined}
          changed={row.changed}
        />
      </div>
    );
  }

  function draw(row: Row) {
    if (row.kind === 'hunk') {
      return (
        hunkActions && (
          <div className="diff-hunk row" key={`hunk ${row.block.old.start}`}>
            {hunkActions(row.block)}
          </div>
        )
      );
    }
    if (row.kind === 'gap') {
      return (
        <button
          key={`gap ${row.key}`}
          type="button"
          className="diff-gap row"
          onClick={() => setOpened(new Set(opened).add(row.key))}
        >
          <UnfoldVertical aria-hidden />
          {count(row.count, 'unchanged line')}
        </button>
      );
    }
    return (
      <Fragment key={`${row.old} ${row.new}`}>
        {split ? (
          <div className="diff-pair">
            {half(row, 'old')}
            {half(row, 'new')}
          </div>
        ) : (
          half(row, row.new === undefined ? 'old' : 'new')
        )}
        {row.old !== undefined && below?.('old', row.old + 1)}
        {row.new !== undefined && below?.('new', row.new + 1)}
      </Fragment>
    );
  }

  const digits = String(Math.max(lines.old.length, lines.new.length, 10)).length;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the buttons inside it
    <div className="diff" style={{ '--digits': digits } as object} onKeyDown={moveBetweenLines}>
      {rows.slice(0, limit).map(draw)}
      {rows.length > limit && (
        <button type="button" className="diff-gap row" onClick={() => setLimit(limit + PAGE_ROWS)}>
          <UnfoldVertical aria-hidden />
          Show more ({count(rows.length - limit, 'line')} left)
        </button>
      )}
    </div>
  );
}

const shown = (line: string) =>
  line.length > MAX_LINE_CHARS ? `${line.slice(0, MAX_LINE_CHARS)}…` : line.replace(/\r?\n$/, '');

/** Characters that reorder text could make a line read as something that it is not. */
const visible = (text: string) =>
  text.replace(/\p{Bidi_Control}/gu, (mark) => `‹U+${mark.charCodeAt(0).toString(16).toUpperCase()}›`);

/** The part of a line that starts at `from`, in its colours. */
function tinted(text: string, from: number, tints: Tint[] = []) {
  if (tints.length === 0) return text;
  return tints.map(({ offset, colour }, index) => {
    const piece = text.slice(
      Math.max(0, offset - from),
      Math.max(0, (tints[index + 1]?.offset ?? Number.POSITIVE_INFINITY) - from),
    );
    return piece && colour ? (
      <span key={offset} style={{ color: `var(${colour})` }}>
        {piece}
      </span>
    ) : (
      piece
    );
  });
}

function Code({
  line,
  twin,
  changed,
  tints,
}: {
  line: string;
  twin?: string;
  changed: boolean;
  tints?: Tint[];
}) {
  const parts = useMemo(() => markWords(visible(shown(line)), twin && visible(shown(twin))), [line, twin]);
  let end = 0;
  return (
    <code>
      {parts.map(({ text, marked }) => {
        const from = end;
        end += text.length;
        return marked ? (
          <mark key={from}>{text}</mark>
        ) : (
          <Fragment key={from}>{tinted(text, from, tints)}</Fragment>
        );
      })}
      {changed && !line.endsWith('\n') && <span className="diff-aside">no newline at the end</span>}
    </code>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="diff-counts">
      {added > 0 && <span className="added">+{added.toLocaleString('en')}</span>}
      {removed > 0 && <span className="removed">−{removed.toLocaleString('en')}</span>}
    </span>
  );
}
