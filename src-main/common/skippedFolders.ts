const GIT_AND_PACKAGES = ['.git', 'node_modules'];
const PYTHON_CACHE = '__pycache__';

/** The names of the folders that are not entered, at any depth, by what the files are read for. */
export const SKIPPED_FOLDERS = {
  searching: GIT_AND_PACKAGES,
  /** For changes, and to find files by name where there is no git. */
  watching: [...GIT_AND_PACKAGES, PYTHON_CACHE, '.venv'],
  /** Only what was downloaded. Build output can hold a copy of a secret. */
  findingSecrets: [...GIT_AND_PACKAGES, PYTHON_CACHE, 'site-packages', '.cache', '.pnpm-store'],
  /** Beside every name that starts with a dot. */
  detectingSettings: [...GIT_AND_PACKAGES, PYTHON_CACHE, 'site-packages', 'vendor', 'target', 'dist'],
  /** Undo turn cannot bring these back, so none may be a name that people keep work under. */
  recordingTurns: [
    ...GIT_AND_PACKAGES,
    PYTHON_CACHE,
    '.next',
    '.nuxt',
    '.svelte-kit',
    '.turbo',
    '.parcel-cache',
  ],
  /** The agent can still list one by asking for it. */
  listingForAgent: [
    ...GIT_AND_PACKAGES,
    PYTHON_CACHE,
    '.venv',
    'venv',
    'vendor',
    'target',
    'dist',
    'build',
    '.next',
  ],
};
