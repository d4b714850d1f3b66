/** How a clone, or one of its submodules, began. Both ids are the clone's. */
export interface Start {
  commit: string;
  /** The working files: the commit, with the user's uncommitted changes. */
  tree: string;
}

/** What a session looked like when it was last landed on one branch, or applied. */
export interface Landed {
  /** The branch that the session had checked out. */
  checkedOut: string | null;
  /** The session has since been rewound to before this. */
  rewound?: boolean;
  /** By the folder of each repository, as `Snapshot.within`. */
  snapshots: Record<string, { head: string; tip: string; tree: string }>;
}

/** Where a private clone came from. */
export interface Origin {
  /** The newest commit that it got from the user's repository. */
  commit: string;
  /** The same in the clone, which may be a stand-in for it: see standIn.ts. */
  cloneCommit: string;
  /** The project's folder within its repository, as `a/b/`; '' for the whole. */
  prefix: string;
  /**
   * Commits and trees of the clone whose content the user has too. It begins with the commit and the tree of the
   * clone's start, then those of each submodule's. Whatever was landed or updated from follows.
   */
  safe: string[];
  /** The SHA-256 of each file that `copy` brought. */
  copied: Record<string, string>;
  /** Uncommitted changes to encrypted files were carried in encrypted. Version 0.1.0 carried their plain text. */
  keptEncrypted?: boolean;
  /** By branch name; '' is the user's working tree. */
  landed?: Record<string, Landed>;
}

/** The start that has this tree, if Berth recorded one. Without a tree, that of the clone itself. */
export function recordedStart({ safe }: Origin, tree = safe[1]): Start | null {
  const commit = tree && safe[safe.indexOf(tree) - 1];
  return tree && commit ? { commit, tree } : null;
}
