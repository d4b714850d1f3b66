/** Folders that tools install, cache or build into, at any depth. */
const CACHE_FOLDERS = new Set(
  `node_modules bower_components .pnpm-store .npm .venv venv .tox .nox .eggs __pycache__ .pytest_cache .mypy_cache
  .ruff_cache .hypothesis .ipynb_checkpoints htmlcov .cache .parcel-cache .sass-cache .turbo .nx .next .nuxt .output
  .svelte-kit .astro .angular .docusaurus .expo .vite .swc .gradle .dart_tool dist dist-ssr build _build out obj target
  _site storybook-static coverage .nyc_output test-results playwright-report`.split(/\s+/),
);

const CACHE_PATHS =
  /(^|\/)(tmp\/(cache|pids|sockets)|vendor\/bundle|\.yarn\/(cache|unplugged)|\.husky\/_|public\/(assets|packs)|[^/]+\.egg-info)\//;

const CACHE_FILES =
  /(\.(log|pid|py[co]|o|class|tsbuildinfo|swp)|-shm|(^|\/)(\.DS_Store|Thumbs\.db|\.(eslint|stylelint)cache|\.coverage|next-env\.d\.ts|\.yarn\/install-state\.gz))$/;

/** Whether an ignored path is a cache, a log or build output, and so no work. A folder's path ends with a slash. */
export const isCache = (path: string): boolean =>
  path
    .split('/')
    .slice(0, -1)
    .some((folder) => CACHE_FOLDERS.has(folder)) ||
  CACHE_PATHS.test(path) ||
  CACHE_FILES.test(path);
