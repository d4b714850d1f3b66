import './markdown.css';
import { Copy, ImageOff } from 'lucide-react';
import { type ComponentProps, createContext, memo, use, useDeferredValue, useRef } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { openFile } from '../files/open.ts';
import { IconButton } from '../ui/Button.tsx';
import { copyText } from '../ui/toasts.tsx';

import { isTooSlowToParse } from './tangled.ts';

const SessionContext = createContext('');

function Link({ href = '', children }: ComponentProps<'a'>) {
  const id = use(SessionContext);
  if (/^https?:\/\//i.test(href)) {
    return (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    );
  }
  const [, path, line] = /^(?:\/workspace\/|\.\/)?([^:#/][^:#]*)(?:(?::|#L)(\d+).*)?$/.exec(href) ?? [];
  if (!path) return children;
  return (
    <button
      type="button"
      className="markdown-file"
      onClick={() => openFile(id, path.replaceAll('%20', ' '), Number(line) || undefined)}
    >
      {children}
    </button>
  );
}

function CodeBlock({ children }: ComponentProps<'pre'>) {
  const block = useRef<HTMLPreElement>(null);
  return (
    <div className="markdown-code">
      <pre ref={block}>{children}</pre>
      <IconButton
        small
        icon={Copy}
        label="Copy the code"
        onClick={() => copyText(block.current?.textContent ?? '')}
      />
    </div>
  );
}

const COMPONENTS: Components = {
  a: Link,
  pre: CodeBlock,
  // Loading it would tell its server whatever the model had put in the address.
  img: ({ alt, src }) => (
    <span className="badge" title={`Not loaded: ${src}`}>
      <ImageOff aria-hidden />
      {alt || 'Image'}
    </span>
  ),
  input: ({ checked }) => (
    <span role="img" aria-label={checked ? 'Done' : 'To do'} className="markdown-task" data-done={checked} />
  ),
};
const PLUGINS = [remarkGfm];

const Rendered = memo(({ text }: { text: string }) =>
  isTooSlowToParse(text) ? (
    <p className="markdown-plain">{text}</p>
  ) : (
    <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  ),
);

/** A model's Markdown. HTML in it stays text. */
export default function Markdown({ sessionId, text }: { sessionId: string; text: string }) {
  return (
    <div className="markdown">
      <SessionContext value={sessionId}>
        <Rendered text={useDeferredValue(text)} />
      </SessionContext>
    </div>
  );
}
