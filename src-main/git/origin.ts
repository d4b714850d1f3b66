/** Where a private clone came from. */
export interface Origin {
  /** The commit in the user's repository. */
  commit: string;
  /** The same in the clone. It differs for a subfolder, whose clone has only that folder's tree. */
  cloneCommit: string;
  /** The project's folder within its repository, as `a/b/`; '' for the whole. */
  prefix: string;
  /** Commits and trees of the clone whose content the user has too: the start, and whatever was landed. */
  safe: string[];
  /** The SHA-256 of each file that `copy` brought. */
  copied: Record<string, string>;
}
