import { useQuery } from '@tanstack/react-query';
import { FileWarning } from 'lucide-react';
import { useMemo } from 'react';
import Markdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { fetchBytes } from '../api/connection.ts';
import { Empty } from '../ui/states.tsx';
import type { Buffer } from './buffers.ts';
import { openFile } from './open.ts';
import { extensionOf, nameOf } from './paths.ts';
import { Canvas, pictureUrl, usePictureUrl } from './pictures.tsx';

/** Parsing more than this would stall the window. */
const MAX_MARKDOWN_CHARS = 1024 * 1024;
const MAX_INLINED_FILES = 100;

/** The workspace file that a link in `from` points to, or `null` if it points elsewhere. */
function linkedPath(from: string, link: string | null | undefined): string | null {
  try {
    const url = new URL(
      link || '#',
      `https://workspace.invalid/${from.split('/').map(encodeURIComponent).join('/')}`,
    );
    return url.host === 'workspace.invalid' ? decodeURIComponent(url.pathname.slice(1)) : null;
  } catch {
    return null;
  }
}

/** A rendered view of the buffer's text. Nothing in it runs script or reaches a network. */
export default function Rendered({ buffer }: { buffer: Buffer }) {
  const extension = extensionOf(buffer.path);
  if (extension === 'svg')
    return (
      <Canvas
        url={`data:image/svg+xml;charset=utf-8,${encodeURIComponent(buffer.text)}`}
        name={nameOf(buffer.path)}
      />
    );
  if (extension.startsWith('htm')) return <Page buffer={buffer} />;
  if (buffer.text.length <= MAX_MARKDOWN_CHARS) return <Document buffer={buffer} />;
  return (
    <Empty
      icon={FileWarning}
      title="This file is too large to preview"
      text="Markdown of up to 1 MB is rendered."
    />
  );
}

function LocalImage({ id, path, alt }: { id: string; path: string; alt: string }) {
  const { data } = usePictureUrl(id, path);
  return data ? <img src={data} alt={alt} /> : <span className="badge">{alt || nameOf(path)}</span>;
}

const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');

function Document({ buffer: { id, path, text } }: { buffer: Buffer }) {
  const components = useMemo(
    (): Components => ({
      img({ src, alt = '' }) {
        const local = linkedPath(path, src);
        return local && src ? (
          <LocalImage id={id} path={local} alt={alt} />
        ) : (
          <span className="badge" title={src}>
            {alt || 'Remote image'}
          </span>
        );
      },
      input: ({ checked }) => (
        <span role="img" aria-label={checked ? 'done' : 'to do'}>
          {checked ? '☑' : '☐'}
        </span>
      ),
      a({ href, children }) {
        const local = linkedPath(path, href);
        return (
          <a
            href={href}
            target="_blank"
            rel="noreferrer"
            onClick={(event) => {
              if (local === null) return;
              event.preventDefault();
              if (local !== path) return openFile(id, local);
              const headings =
                event.currentTarget.closest('article')?.querySelectorAll('h1, h2, h3, h4, h5, h6') ?? [];
              [...headings]
                .find(({ textContent }) => `#${encodeURI(anchorOf(textContent))}` === href)
                ?.scrollIntoView();
            }}
          >
            {children}
          </a>
        );
      },
    }),
    [id, path],
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <article className="rendered" tabIndex={0}>
      <Markdown remarkPlugins={[remarkGfm]} components={components} skipHtml>
        {text.replace(/^---\n(.*?)\n---\n/s, '```yaml\n$1\n```\n')}
      </Markdown>
    </article>
  );
}

/** The page with the workspace's own styles and pictures put into it, since its frame can fetch nothing. */
async function selfContained({ id, path, text }: Buffer): Promise<string> {
  const page = new DOMParser().parseFromString(text, 'text/html');
  const inline = async (element: Element) => {
    const picture = element.localName === 'img';
    const link = element.getAttribute(picture ? 'src' : 'href');
    const local = linkedPath(path, link);
    if (link?.startsWith('data:')) return;
    element.removeAttribute('src');
    if (!local) return;
    if (picture) return element.setAttribute('src', await pictureUrl(id, local));
    const textContent = await (await fetchBytes('/api/file', { id, path: local })).text();
    element.replaceWith(
      Object.assign(page.createElement('style'), { textContent, media: element.getAttribute('media') ?? '' }),
    );
  };
  await Promise.allSettled(
    [...page.querySelectorAll('link[rel~="stylesheet" i], img')].slice(0, MAX_INLINED_FILES).map(inline),
  );
  // The frame's sandbox is what stops scripts. These go because they would only fail, or lead away from the page.
  for (const element of page.querySelectorAll('script, link, base, iframe, meta[http-equiv]'))
    element.remove();
  for (const link of page.querySelectorAll('a[href]'))
    link.setAttribute('href', `about:srcdoc${/^#.*/.exec(link.getAttribute('href') ?? '') ?? '#'}`);
  return `<!doctype html>${page.documentElement.outerHTML}`;
}

function Page({ buffer }: { buffer: Buffer }) {
  const { data } = useQuery({
    queryKey: ['page', buffer.id, buffer.path, buffer.text],
    queryFn: () => selfContained(buffer),
    gcTime: 0,
  });
  return data ? (
    <iframe className="rendered-page" title="Rendered page" sandbox="" srcDoc={data} />
  ) : (
    <Empty title="Opening…" />
  );
}
