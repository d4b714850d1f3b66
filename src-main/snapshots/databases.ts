import { type Entry, isSharedMemory, SIDE_FILES } from '../protocol/snapshotTree.ts';
import type { Difference } from './difference.ts';
import { TreeLookup } from './lookup.ts';
import type { Objects } from './objects.ts';
import { contentsOf } from './objects.ts';

/** SQLite's and DuckDB's. */
const HEADER = /^(SQLite format 3\0|.{8}DUCK)/s;
/** Both write whole pages, which spares reading nearly every other file. */
const SMALLEST_PAGE_BYTES = 512;
/** A folder that holds all names of one row is a database: Postgres and PGlite, LevelDB and RocksDB, LMDB, MySQL, MongoDB. */
const FOLDER_MARKERS = [
  ['PG_VERSION', 'global'],
  ['CURRENT', 'LOCK'],
  ['data.mdb', 'lock.mdb'],
  ['ibdata1'],
  ['WiredTiger'],
];

/** Files that make sense only together. One from another moment would corrupt the rest. */
export interface DatabaseFiles {
  /** Set where all of a folder is the database. */
  folder?: string;
  /** Every file of it, also one that is the same in both snapshots or missing from both. */
  members: Difference[];
}

const unlessFolder = (entry: Entry | null) => (entry?.kind === 'folder' ? null : entry);

/** Of a database's files: only reading it changes its shared memory, and makes or removes an empty log. */
export const changesNoData = ({ path, from, to }: Difference): boolean =>
  isSharedMemory(path) || (SIDE_FILES.some((side) => path.endsWith(side)) && !from?.size && !to?.size);

async function hasHeader(objects: Objects, entry: Entry | null): Promise<boolean> {
  if (!entry?.size || entry.size % SMALLEST_PAGE_BYTES !== 0) return false;
  if (entry.kind !== 'file' && entry.kind !== 'pieces') return false;
  for await (const bytes of contentsOf(objects, entry)) return HEADER.test(bytes.toString('latin1', 0, 16));
  return false;
}

/** The databases that the differences between two snapshots touch. */
export async function findDatabases(
  objects: Objects,
  fromTree: string,
  toTree: string,
  differences: Difference[],
): Promise<DatabaseFiles[]> {
  const [from, to] = [new TreeLookup(objects, fromTree), new TreeLookup(objects, toTree)];
  const both = async (path: string) => [await from.at(path), await to.at(path)];
  const membersAt = async (paths: string[]) => {
    const members: Difference[] = [];
    for (const path of new Set(paths))
      members.push({ path, from: unlessFolder(await from.at(path)), to: unlessFolder(await to.at(path)) });
    return members;
  };

  async function isDatabaseFolder(path: string): Promise<boolean> {
    const listings = [await from.list(path), await to.list(path)];
    return FOLDER_MARKERS.some((names) => listings.some((each) => names.every((name) => each.has(name))));
  }

  async function isDatabaseFile(path: string): Promise<boolean> {
    const entries = await both(path);
    if (!entries.some(unlessFolder)) return false;
    // An encrypted database has no header to tell it by, and one that is too large was not recorded.
    if ([...(await both(`${path}-wal`)), ...(await both(`${path}-shm`))].some(unlessFolder)) return true;
    for (const entry of entries)
      if (entry?.kind === 'unkept' || (await hasHeader(objects, entry))) return true;
    return false;
  }

  const found: DatabaseFiles[] = [];
  const taken = new Set<string>();
  for (const { path, from: before, to: after } of differences) {
    if (taken.has(path)) continue;
    let database: DatabaseFiles | undefined;
    if (before?.kind === 'folder' || after?.kind === 'folder') {
      const inside = found.some(({ folder }) => folder && path.startsWith(`${folder}/`));
      if (!inside && (await isDatabaseFolder(path))) {
        const paths = [...(await from.filesBelow(path)), ...(await to.filesBelow(path))];
        database = { folder: path, members: await membersAt(paths) };
      }
    } else {
      const main = path.slice(0, path.length - (SIDE_FILES.find((side) => path.endsWith(side))?.length ?? 0));
      if (await isDatabaseFile(main))
        database = { members: await membersAt([main, ...SIDE_FILES.map((side) => main + side)]) };
    }
    if (database) found.push(database);
    for (const member of database?.members ?? []) taken.add(member.path);
  }
  return found;
}
