import { useEffect, useState } from 'react';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import type { VisitorView } from '../../src-main/share/live.ts';
import { BASE } from './live.ts';

export default function Artifacts({ artifacts }: Pick<VisitorView, 'artifacts'>) {
  const [picked, pick] = useState<string>();
  const shown = artifacts.find(({ id }) => id === picked) ?? artifacts[0];
  const src = `${BASE}artifact/${shown?.id}`;
  return (
    <main className="pane">
      <nav className="toolbar tabs" aria-label="Artifacts">
        {artifacts.map(({ id, title }) => (
          <button
            key={id}
            type="button"
            className="tab"
            aria-current={id === shown?.id}
            data-state={id === shown?.id ? 'active' : undefined}
            onClick={() => pick(id)}
          >
            <span className="truncate">{title}</span>
          </button>
        ))}
      </nav>
      {shown?.kind === 'html' ? (
        <iframe key={src} className="visitor-frame" title={shown.title} src={src} sandbox="allow-scripts" />
      ) : (
        shown && (
          <article className="visitor-text">
            {shown.kind === 'image' ? <img src={src} alt={shown.title} /> : <Report key={src} src={src} />}
          </article>
        )
      )}
    </main>
  );
}

function Report({ src }: { src: string }) {
  const [text, setText] = useState('');
  useEffect(() => {
    fetch(src)
      .then((reply) => reply.text())
      .then(setText, () => setText('This artifact could not be loaded.'));
  }, [src]);
  return (
    <Markdown remarkPlugins={[remarkGfm]} disallowedElements={['img']}>
      {text}
    </Markdown>
  );
}
