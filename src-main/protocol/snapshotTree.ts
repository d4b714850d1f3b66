/**
 * One name in a folder of a snapshot. Names, paths and link targets are byte strings (one character
 * per byte), so that a name which is not UTF-8 comes back as it was.
 */
export interface Entry {
  name: string;
  /**
   * `unkept` is there but not recorded: too large, unreadable, or a cache folder. `pieces` is a large file
   * in an exact snapshot: a tree of its parts, so that a change to a database stores only those that differ.
   */
  kind: 'file' | 'pieces' | 'folder' | 'link' | 'unkept';
  mode: number;
  size: number;
  /** The SHA-256 of a file or of a folder's tree; a link's target; for `unkept`, a stamp of its last change. */
  ref: string;
  /** In an exact snapshot. The time is in whole milliseconds. */
  uid?: number;
  gid?: number;
  mtime?: number;
}

/** What a snapshot holds. */
export interface Scope {
  /** An absolute path in the sandbox. */
  root: string;
  /** Left out at any depth. */
  skipNames: string[];
  /** Left out by their path from the root. */
  skipPaths: string[];
  /** A folder that holds one of these is left out. */
  skipMarkers: string[];
  maxFileBytes: number;
  maxEntries: number;
  maxBytes: number;
  /**
   * Also records owners, times and large files, and names what it leaves out. What has not changed
   * since this time is taken to come from the layer below.
   */
  exact?: { since: number };
}

export const PIECE_BYTES = 1024 * 1024;
/** The `ref` of an unkept entry that the layer below has. */
export const INHERITED = 'inherited';

/** What SQLite, and with the last DuckDB, adds to a database's name for the files that belong to it. */
export const SIDE_FILES = ['-wal', '-shm', '-journal', '.wal'];

/** Of a database's files. Every reader writes to this one, and the first to open the database makes it anew. */
export const isSharedMemory = (path: string): boolean => path.endsWith('-shm');

export const leftOut = (name: string, ref = ''): Entry => ({ name, kind: 'unkept', mode: 0, size: 0, ref });

export const tooLargeToKeep = (name: string, mode: number, size: number, mtime: number): Entry => ({
  ...leftOut(name, `${size} ${Math.floor(mtime)}`),
  mode,
  size,
});

export const encodeTree = (entries: Entry[]): string =>
  JSON.stringify(
    entries.map(({ name, kind, mode, size, ref, uid, gid, mtime }) => ({
      name,
      kind,
      mode,
      size,
      ref,
      uid,
      gid,
      mtime,
    })),
  );

export const sameEntry = (a: Entry | null, b: Entry | null): boolean =>
  a?.kind === b?.kind && a?.mode === b?.mode && a?.ref === b?.ref;

export const below = (relativePath: string, name: string): string =>
  relativePath ? `${relativePath}/${name}` : name;

export const hasTree = ({ kind }: Entry): boolean => kind === 'folder' || kind === 'pieces';
