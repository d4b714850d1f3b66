import type { Environment } from '../sandbox/environment.ts';
import type { Workspace } from '../sessions/session.ts';
import type { Resource } from '../store/claims.ts';

/** All of a session but its chat, at one moment. Each string but `image` names a tree of the snapshot store. */
export interface Recording {
  /** The workspace as Last turn sees it: without git's folder, packages and caches. */
  tree: string;
  /** The whole workspace, but for its private folders. */
  files: string;
  /** What the container changed of `image`, which it was made from. */
  root: string;
  image: string;
  /** What was changed in each private folder, by its path. */
  folders: Record<string, string>;
  /** The companions' volumes. */
  data: string | null;
  workspace: Workspace;
  /** In place, in a repository: the commit that the user's HEAD was. Older recordings lack it. */
  commit?: string;
  environment: Environment;
}

export interface Checkpoint {
  id: string;
  label: string;
  /** `undo` is what a session was just before a rewind. */
  reason: 'turn' | 'request' | 'undo';
  createdAt: number;
  /** The last row of the chat. */
  seq: number;
  /** The workspace, for `Snapshots.compare`. */
  tree: string;
  /** What it added to the snapshot store. */
  bytes: number;
}

/** The parts of a recording that can hold work. */
export type Contents = Pick<Recording, 'tree' | 'data'>;

export interface Stored extends Checkpoint {
  recording: Recording;
  /** Of an `undo`: what took its place, for Keep what that was made from, and the paths that stayed. */
  replacedBy?: Contents & { base?: Contents; spared?: string[] };
  /** The turns that had been undone by then. */
  undone: number[];
  /** A copy of the chat, made when a rewind left it. Until then the session's own rows are the checkpoint's. */
  chat?: { tree: string; turnTrees: string[] };
}

/** A rewind or fork that is decided and not yet finished. Every start of the sandbox carries on with it. */
export interface Restoring {
  to: Recording;
  /** The workspace that it replaces, if that is known. */
  from: string | null;
  /** In place: paths that differ and yet stay as they are. */
  spared?: string[];
  /** The workspace is done. */
  placed: boolean;
}

export const contentTrees = (contents: (Contents | undefined)[]): string[] =>
  contents.flatMap((each) => (each ? [each.tree, each.data ?? []].flat() : []));

export const treesOf = ({ tree, files, root, folders, data }: Recording): string[] => [
  tree,
  files,
  root,
  ...Object.values(folders),
  ...(data ? [data] : []),
];

/** The images and sealed volumes that a recording lies on. */
export function resourcesOf({ environment, image }: Recording): Resource[] {
  const images = environment.resources.filter(({ kind }) => kind === 'image');
  const committed: Resource[] = image === environment.image ? [] : [{ kind: 'image', name: image }];
  return [...environment.shared, ...images, ...committed];
}
