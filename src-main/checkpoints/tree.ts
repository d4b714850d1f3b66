/**
 * One name in a folder of a snapshot. Names, ways and link targets are byte strings (one character
 * per byte), so that a name which is not UTF-8 comes back as it was.
 */
export interface Entry {
  name: string;
  /** `unkept` is there but not recorded: too large, unreadable, or a cache folder. */
  kind: 'file' | 'folder' | 'link' | 'unkept';
  mode: number;
  size: number;
  /** The SHA-256 of a file or of a folder's tree; a link's target; for `unkept`, a stamp of its last change. */
  ref: string;
}

/** What a snapshot holds. */
export interface Scope {
  /** An absolute path in the sandbox. */
  root: string;
  /** Left out at any depth. */
  skipNames: string[];
  /** Left out by their way from the root. */
  skipWays: string[];
  /** A folder that holds one of these is left out. */
  skipMarkers: string[];
  maxFileBytes: number;
  maxEntries: number;
  maxBytes: number;
}

export const encodeTree = (entries: Entry[]): string =>
  JSON.stringify(entries.map(({ name, kind, mode, size, ref }) => ({ name, kind, mode, size, ref })));

export const sameEntry = (a: Entry | null, b: Entry | null): boolean =>
  a?.kind === b?.kind && a?.mode === b?.mode && a?.ref === b?.ref;

export const below = (way: string, name: string): string => (way ? `${way}/${name}` : name);

export const toBytes = (text: string): string => Buffer.from(text).toString('latin1');

export const toText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

export const bytePath = (root: string, way: string): Buffer =>
  Buffer.from(way ? `${toBytes(root).replace(/\/$/, '')}/${way}` : toBytes(root), 'latin1');
