const parse = (url: string): URL | null => {
  try {
    return new URL(url);
  } catch {
    return null;
  }
};

export const originOfUrl = (url: string): string | undefined => parse(url)?.origin;

export const isWebUrl = (url: string): boolean => /^https?:$/.test(parse(url)?.protocol ?? '');

/** The session slug in a preview's address, or `null` for any other address. */
export function previewSlug(url: string): string | null {
  const parsed = parse(url);
  return (parsed?.protocol === 'http:' && /^([a-z0-9-]+)\.localhost$/.exec(parsed.hostname)?.[1]) || null;
}

export const partitionFor = (slug: string): string => `persist:preview-${slug}`;
