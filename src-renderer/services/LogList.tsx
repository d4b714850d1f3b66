import { ArrowDown } from 'lucide-react';
import { memo, useLayoutEffect, useRef, useState } from 'react';
import type { LogEntry } from '../../src-main/services/logFile.ts';
import { Button } from '../ui/Button.tsx';
import { Ansi } from '../ui/Output.tsx';
import { useSize } from '../ui/useSize.ts';
import type { Feed } from './feed.ts';
import { severityOf } from './severity.ts';

const ROW_PX = 18;
/** Browsers lay out nothing much taller. A longer log moves by more than a pixel for each one scrolled. */
const MAX_HEIGHT_PX = 8_000_000;
/** Drawn beyond each edge, for scrolling and for a selection that is dragged past it. */
const SPARE_ROWS = 60;
const NAME_COLOURS = ['cyan', 'magenta', 'blue', 'green'];

const Line = memo(
  ({
    entry: { stamp, source, text },
    colour,
    nameChars,
  }: {
    entry: LogEntry;
    colour: number;
    nameChars: number;
  }) => (
    <div className="log-line" data-severity={severityOf(text)}>
      {nameChars > 0 && (
        <span
          title={new Date(stamp / 1000).toLocaleString()}
          style={{ color: `var(--ansi-${NAME_COLOURS[colour % NAME_COLOURS.length]})` }}
        >
          {`${source.padEnd(nameChars)}  `}
        </span>
      )}
      <Ansi text={text} />
    </div>
  ),
);

/** Draws only the rows in view, and stays at the end until the user scrolls away. `sources` puts a name before each line. */
export function LogList({ feed: { shown, shift }, sources }: { feed: Feed; sources?: string[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const view = useSize(scroller).height;
  /** How far down the whole log the view starts, less the feed's shift. `null` follows the end. */
  const [place, setPlace] = useState<number | null>(null);

  const whole = shown.length * ROW_PX;
  const height = Math.min(whole, MAX_HEIGHT_PX);
  const end = Math.max(0, whole - view);
  const stretch = whole > height ? end / (height - view) : 1;
  const offset = place === null ? end : Math.max(0, Math.min(end, place + shift * ROW_PX));
  const first = Math.max(0, Math.floor(offset / ROW_PX) - SPARE_ROWS);
  const rows = shown.slice(first, Math.ceil((offset + view) / ROW_PX) + SPARE_ROWS);

  // When the log changes under the view, and not when the user scrolls, which this would fight.
  // biome-ignore lint/correctness/useExhaustiveDependencies: see above
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && Math.abs(element.scrollTop - offset / stretch) > 1) element.scrollTop = offset / stretch;
  }, [place === null ? end : shift, place === null, stretch, view]);

  const nameChars = Math.max(0, ...(sources ?? []).map((name) => name.length));
  return (
    <>
      <div
        ref={scroller}
        className="log-list"
        role="log"
        aria-label="Log lines"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) =>
          setPlace(scrollHeight - clientHeight - scrollTop < 2 ? null : scrollTop * stretch - shift * ROW_PX)
        }
      >
        <div style={{ height }}>
          <div style={{ top: offset / stretch - (offset - first * ROW_PX) }}>
            {rows.map((entry) => (
              <Line
                key={entry.stamp}
                entry={entry}
                colour={Math.max(0, sources?.indexOf(entry.source) ?? 0)}
                nameChars={nameChars}
              />
            ))}
          </div>
        </div>
      </div>
      {offset < end && (
        <Button small className="log-latest" icon={ArrowDown} onClick={() => setPlace(null)}>
          Latest
        </Button>
      )}
    </>
  );
}
