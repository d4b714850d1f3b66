import { useQueries } from '@tanstack/react-query';
import { useMemo } from 'react';
import { type Outputs, trpc } from '../api/client.ts';
import { folderOf, foldersAbove, joinPath, nameOf } from '../files/paths.ts';

export interface TreeRow {
  /** Its path. */
  key: string;
  depth: number;
  folder: boolean;
  link: boolean;
  open: boolean;
}

type Listing = Outputs['files']['list'];

function flatten(listings: Map<string, Listing | undefined>, isOpen: (folder: string) => boolean): TreeRow[] {
  const rows: TreeRow[] = [];
  const visit = (parent: string, depth: number) => {
    for (const { name, folder, link } of listings.get(parent) ?? []) {
      const key = joinPath(parent, name);
      const open = folder && isOpen(key);
      rows.push({ key, depth, folder, link, open });
      if (open) visit(key, depth + 1);
    }
  };
  visit('', 0);
  return rows;
}

const gather = (results: { data?: Listing; error: unknown }[]) => ({
  lists: results.map(({ data }) => data),
  errors: results.map(({ error }) => error),
});

/** The rows of the tree. A folder is listed only once it is open. */
export function useTreeRows(id: string, expanded: string[], enabled: boolean) {
  const folders = useMemo(() => {
    const open = new Set(expanded);
    return ['', ...[...open].filter((folder) => foldersAbove(folder).every((above) => open.has(above)))];
  }, [expanded]);
  const { lists, errors } = useQueries({
    // Listing a folder is also what has it watched, so one that is opened again is listed again.
    queries: folders.map((path) => ({
      ...trpc.files.list.queryOptions({ id, path }),
      enabled,
      staleTime: 0,
      refetchOnWindowFocus: false,
    })),
    combine: gather,
  });
  const rows = useMemo(() => {
    const listings = new Map(folders.map((folder, index) => [folder, lists[index]]));
    return flatten(listings, (folder) => listings.has(folder));
  }, [folders, lists]);
  return {
    rows,
    errorOf: (folder: string) => errors[folders.indexOf(folder)],
    loaded: lists[0] !== undefined,
  };
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The tree of just these files, all open. */
export function rowsOfPaths(paths: string[]): TreeRow[] {
  const listings = new Map<string, Listing>();
  const folders = new Set(paths.flatMap(foldersAbove));
  for (const path of new Set([...folders, ...paths])) {
    const listing = listings.get(folderOf(path)) ?? [];
    listings.set(folderOf(path), listing);
    listing.push({ name: nameOf(path), folder: folders.has(path), link: false });
  }
  for (const listing of listings.values())
    listing.sort((a, b) => Number(b.folder) - Number(a.folder) || byName(a.name, b.name));
  return flatten(listings, () => true);
}
