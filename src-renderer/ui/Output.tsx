import Anser from 'anser';
import { useMemo } from 'react';

/** Cursor movement and titles, which mean nothing outside a terminal. Colours stay. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
const NOT_COLOURS = /\x1b(\[[0-9;?]*[A-Za-ln-z]|\][^\x07\x1b]*(\x07|\x1b\\)|[c78])/g;

/** Text with ANSI colours, drawn in the theme's. */
export function Ansi({ text }: { text: string }) {
  const parts = useMemo(
    () => Anser.ansiToJson(text.replace(NOT_COLOURS, ''), { use_classes: true, remove_empty: true }),
    [text],
  );
  return parts.map(({ content, fg, decorations }, index) => {
    const colour = /^ansi-(?:bright-)?(red|green|yellow|blue|magenta|cyan)$/.exec(fg ?? '')?.[1];
    const dim = decorations.includes('dim') || fg === 'ansi-bright-black';
    const color = colour ? `var(--ansi-${colour})` : dim ? 'var(--text-muted)' : undefined;
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: parts have no identity but their place
      <span key={index} style={{ color, fontWeight: decorations.includes('bold') ? 600 : undefined }}>
        {content}
      </span>
    );
  });
}

/** A command's output, scrolled to its end. */
export function Output({ text, label = 'Output' }: { text: string; label?: string }) {
  // A carriage return redraws its line, as progress bars do.
  const settled = text.replace(/\r+\n/g, '\n').replace(/^[^\n]*\r/gm, '');
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section className="output" aria-label={label} tabIndex={0}>
      <pre>
        <Ansi text={settled.trimEnd()} />
      </pre>
    </section>
  );
}
