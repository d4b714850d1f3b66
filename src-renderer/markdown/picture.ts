import { useQuery } from '@tanstack/react-query';
import { fetchBytes } from '../api/connection.ts';

/** A data URL has no origin, so an SVG in one runs nothing in the workbench even when opened by itself. */
async function dataUrl(response: Response): Promise<string> {
  const blob = await response.blob();
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** A picture from one of the byte endpoints, which an `img` cannot ask by itself for want of the token. */
export const usePicture = (path: string, query: Record<string, string>, enabled = true) =>
  useQuery({
    queryKey: ['picture', path, query],
    queryFn: () => fetchBytes(path, query).then(dataUrl),
    enabled,
  });
