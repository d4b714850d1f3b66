export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** '' for a path at the root. */
export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const joinPath = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(`${folder}/`);

/** `a/b/c` gives `a` and `a/b`. */
export const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

export const extensionOf = (path: string): string => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? '';

/** A name with its control characters, and its bytes that are not UTF-8, spelled out. */
export const readable = (name: string): string =>
  name.replace(/[\p{Cc}\p{Bidi_Control}\u{10ff80}-\u{10ffff}]/gu, (character) => {
    const code = (character.codePointAt(0) ?? 0) % 0x10ff00;
    return code > 0xff
      ? `\\u${code.toString(16).padStart(4, '0')}`
      : `\\x${code.toString(16).padStart(2, '0')}`;
  });
