import { useVirtualizer } from '@tanstack/react-virtual';
import { type ComponentProps, type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from 'react';
import { classes } from '../ui/classes.ts';

const ROW_PX = 24;
const PAGE_ROWS = 15;

interface ListProps<Row> extends Omit<ComponentProps<'div'>, 'children' | 'onKeyDown' | 'onSelect'> {
  label: string;
  rows: Row[];
  /** The key of the row that the keyboard is on. */
  selected: string | null;
  onSelect(key: string): void;
  /** A click, or Enter. */
  onActivate(row: Row, byKeyboard: boolean): void;
  /** Other keys. Gives whether it took the key. */
  onKey?(key: string, row: Row): unknown;
  rowProps(row: Row): ComponentProps<'div'>;
  children(row: Row): ReactNode;
}

/** A tree that draws only the rows in view. It is one stop for Tab, and the arrow keys move within it. */
export function List<Row extends { key: string }>({
  label,
  rows,
  selected,
  onSelect,
  onActivate,
  onKey,
  rowProps,
  children,
  className,
  ref,
  ...rest
}: ListProps<Row>) {
  const scroller = useRef<HTMLDivElement>(null);
  const rowId = useId();
  const view = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 12,
  });
  const place = rows.findIndex(({ key }) => key === selected);
  const shown = place >= 0 ? selected : null;
  // biome-ignore lint/correctness/useExhaustiveDependencies: rows that open above the selection must not scroll the list
  useEffect(() => void (shown !== null && view.scrollToIndex(place)), [shown]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.altKey || event.ctrlKey) return;
    const row = rows[place];
    const to = {
      ArrowDown: place + 1,
      ArrowUp: place - 1,
      PageDown: place + PAGE_ROWS,
      PageUp: place - PAGE_ROWS,
      Home: 0,
      End: rows.length,
    }[event.key];
    if (to !== undefined) onSelect(rows[Math.max(0, Math.min(rows.length - 1, to))]?.key ?? '');
    else if (row && event.key === 'Enter') onActivate(row, true);
    else if (!row || !onKey?.(event.key, row)) return;
    event.preventDefault();
  }

  const items = view.getVirtualItems();
  return (
    <div
      {...rest}
      ref={(element) => {
        scroller.current = element;
        if (typeof ref === 'function') ref(element);
      }}
      role="tree"
      tabIndex={0}
      aria-label={label}
      aria-busy={rows.length === 0}
      aria-activedescendant={items.some(({ index }) => index === place) ? rowId + place : undefined}
      className={classes('file-list', className)}
      onKeyDown={onKeyDown}
      onFocus={({ currentTarget }) =>
        place < 0 && rows[0] && currentTarget.matches(':focus-visible') && onSelect(rows[0].key)
      }
    >
      <div style={{ height: view.getTotalSize(), position: 'relative' }}>
        {items.map(({ index, start }) => {
          const row = rows[index] as Row;
          const { style, className: own, ...props } = rowProps(row);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus, and its keys
            <div
              key={row.key}
              id={rowId + index}
              role="treeitem"
              aria-selected={index === place}
              className={classes('file-row', own)}
              style={{ top: start, ...style }}
              onClick={() => {
                onSelect(row.key);
                onActivate(row, false);
              }}
              {...props}
            >
              {children(row)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
