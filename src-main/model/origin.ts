import { z } from 'zod';

/** How a clone, or one of its submodules, began. Both ids are the clone's. */
export interface Start {
  commit: string;
  /** The working files: the commit, with the user's uncommitted changes. */
  tree: string;
}

/** What a session looked like when it was last landed on one branch, or applied. */
export const landedSchema = z.object({
  /** The branch that the session had checked out. */
  checkedOut: z.string().nullable(),
  /** The session has since been rewound to before this. */
  rewound: z.boolean().optional(),
  /** By the folder of each repository, as `Snapshot.within`. */
  snapshots: z.record(z.string(), z.object({ head: z.string(), tip: z.string(), tree: z.string() })),
});
export type Landed = z.infer<typeof landedSchema>;

/** Where a private clone came from. */
export const originSchema = z.object({
  /** The newest commit that it got from the user's repository. */
  commit: z.string(),
  /** The same in the clone, which may be a stand-in for it: see standIn.ts. */
  cloneCommit: z.string(),
  /** The project's folder within its repository, as `a/b/`; '' for the whole. */
  prefix: z.string(),
  /**
   * Commits and trees of the clone whose content the user has too. It begins with the commit and the tree of the
   * clone's start, then those of each submodule's. Whatever was landed or updated from follows.
   */
  safe: z.array(z.string()),
  /** The SHA-256 of each file that `copy` brought. */
  copied: z.record(z.string(), z.string()),
  /** Uncommitted changes to encrypted files were carried in encrypted. Version 0.1.0 carried their plain text. */
  keptEncrypted: z.boolean().optional(),
  /** By branch name; '' is the user's working tree. */
  landed: z.record(z.string(), landedSchema).optional(),
});
export type Origin = z.infer<typeof originSchema>;

/** The start that has this tree, if Berth recorded one. Without a tree, that of the clone itself. */
export function recordedStart({ safe }: Origin, tree = safe[1]): Start | null {
  const commit = tree && safe[safe.indexOf(tree) - 1];
  return tree && commit ? { commit, tree } : null;
}
