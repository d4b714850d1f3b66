import { useQuery } from '@tanstack/react-query';
import { ImageOff } from 'lucide-react';
import { useState } from 'react';
import { fetchBytes } from '../api/connection.ts';
import { formatBytes } from '../ui/format.ts';
import { Empty } from '../ui/states.tsx';
import { extensionOf, nameOf } from './paths.ts';
import './pictures.css';

export const isPicture = (path: string): boolean =>
  /^(png|jpe?g|gif|webp|avif|bmp|ico)$/.test(extensionOf(path));

/** Not a blob's address: that has the workbench's origin, so an SVG opened from it would be a page of the workbench. */
export async function pictureUrl(id: string, path: string): Promise<string> {
  const bytes = await (await fetchBytes('/api/file', { id, path })).blob();
  // Browsers tell the other formats by their content.
  const type = extensionOf(path) === 'svg' ? 'image/svg+xml' : 'image/png';
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(reader.result as string),
      onerror: reject,
    });
    reader.readAsDataURL(new Blob([bytes], { type }));
  });
}

export const usePictureUrl = (id: string, path: string, version = '') =>
  useQuery({ queryKey: ['picture', id, path, version], queryFn: () => pictureUrl(id, path), gcTime: 0 });

const Unreadable = () => (
  <Empty icon={ImageOff} title="This picture cannot be shown" text="Its content is not a valid image." />
);

export function Canvas({ url, name, size }: { url: string; name: string; size?: number }) {
  const [loaded, setLoaded] = useState<{ url: string; caption: string | null }>();
  if (loaded?.url === url && loaded.caption === null) return <Unreadable />;
  return (
    <figure className="picture">
      <img
        src={url}
        alt={name}
        onLoad={({ currentTarget: image }) =>
          setLoaded({ url, caption: `${image.naturalWidth} × ${image.naturalHeight}` })
        }
        onError={() => setLoaded({ url, caption: null })}
      />
      <figcaption className="muted small">
        {[loaded?.caption, size && formatBytes(size)].filter(Boolean).join(' · ')}
      </figcaption>
    </figure>
  );
}

export function Picture({
  id,
  path,
  version,
  size,
}: {
  id: string;
  path: string;
  version: string;
  size: number;
}) {
  const { data, error } = usePictureUrl(id, path, version);
  return data ? (
    <Canvas url={data} name={nameOf(path)} size={size} />
  ) : error ? (
    <Unreadable />
  ) : (
    <Empty title="Opening…" />
  );
}
