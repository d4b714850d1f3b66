import { ChevronRight, CircleAlert, FileCode, MessageSquarePlus, Wrench, X } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { api } from '../api/client.ts';
import { addToDraft } from '../draft/draft.ts';
import { openFile } from '../files/open.ts';
import { showLogs } from '../services/actions.ts';
import { plainText } from '../services/severity.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { attempt } from '../ui/toasts.tsx';
import { workspaceSource } from './source.ts';
import type { Fault, Page } from './usePage.ts';

/** The server's lines from this long before and after a fault go with it. */
const AROUND_FAULT_MS = { before: 5000, after: 2000 };
const FAULT_LOG_LINES = 80;
const FAULT_LOG_CHARS = 12_000;

interface CardProps {
  id: string;
  page: Page;
  /** The chat or the editor must come into view. */
  onLeave(): void;
}

/** The element that was picked. Choosing an ancestor outlines that one in the page. */
export function PickCard({ id, page, cwd, onLeave }: CardProps & { cwd?: string }) {
  const { picked: chain, frame } = page;
  const [index, setIndex] = useState(0);
  const add = useRef<HTMLButtonElement>(null);
  useEffect(() => add.current?.focus(), []);
  useEffect(() => {
    frame.current?.send({ type: 'highlight', index });
    return () => frame.current?.send({ type: 'highlight', index: null });
  }, [frame, index]);
  const element = chain[index];
  if (!element) return null;

  const { selector, snippet, component } = element;
  const file = element.source ? workspaceSource(element.source, cwd) : null;
  const source = file ? [file.path, file.line].filter(Boolean).join(':') : undefined;
  const close = () => page.pick(false);
  const addToChat = () => {
    addToDraft(id, {
      kind: 'element',
      route: page.place?.route ?? '/',
      selector,
      snippet,
      component,
      source,
    });
    close();
    onLeave();
  };
  const showSource = () => {
    if (file) openFile(id, file.path, file.line);
    onLeave();
  };
  return (
    <section className="preview-card stack" aria-label="Picked element">
      <div className="row">
        <nav className="pick-chain grow" aria-label="Hierarchy">
          <ol>
            {chain
              .map(({ label }, at) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: an ancestor has no identity but its place
                <li key={at}>
                  {at < chain.length - 1 && <ChevronRight aria-hidden />}
                  <Button
                    small
                    variant="ghost"
                    className="mono"
                    aria-pressed={at === index}
                    onClick={() => setIndex(at)}
                  >
                    {label}
                  </Button>
                </li>
              ))
              .reverse()}
          </ol>
        </nav>
        <IconButton small icon={X} label="Close" onClick={close} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre className="pick-snippet" tabIndex={0}>
        {snippet}
      </pre>
      <div className="row">
        {component && <span className="badge accent">{component}</span>}
        {source && (
          <Button small variant="ghost" className="pick-source" icon={FileCode} onClick={showSource}>
            <span className="truncate">{source}</span>
          </Button>
        )}
        <span className="grow" />
        <Button ref={add} variant="primary" icon={MessageSquarePlus} onClick={addToChat}>
          Add to chat
        </Button>
      </div>
    </section>
  );
}

/** Puts a fault into the draft, with what the user did and what the servers said at that moment. */
export async function fixFault(id: string, { time, ...fault }: Fault): Promise<void> {
  const between = {
    after: (time - AROUND_FAULT_MS.before) * 1000,
    before: (time + AROUND_FAULT_MS.after) * 1000,
  };
  const sources = (await api.services.sources.query({ id })).filter(
    (each) => each !== 'browser' && each !== 'setup',
  );
  const found = await Promise.all(
    sources.map((source) => api.services.entries.query({ id, source, ...between, lines: FAULT_LOG_LINES })),
  );
  const lines = found.flat().sort((a, b) => a.stamp - b.stamp);
  const logs = lines.map(({ source, text }) => `${source} | ${plainText(text)}`).join('\n');
  addToDraft(id, { kind: 'error', ...fault, logs: logs.slice(-FAULT_LOG_CHARS) }, 'Fix this error.');
}

export function FaultCard({
  id,
  page,
  fault,
  onFix,
}: Omit<CardProps, 'onLeave'> & { fault: Fault; onFix(): unknown }) {
  return (
    <section className="preview-card fault row" aria-label="Error in the page">
      <CircleAlert aria-hidden />
      <button
        type="button"
        className="grow truncate"
        title="Show it in the Browser log"
        onClick={() => showLogs(id, 'browser')}
      >
        {fault.message.split('\n')[0]}
      </button>
      <Button small variant="primary" icon={Wrench} onClick={() => attempt(onFix)}>
        Fix this
      </Button>
      <IconButton small icon={X} label="Dismiss" onClick={() => page.change({ fault: null })} />
    </section>
  );
}
