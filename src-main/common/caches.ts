import { parentsOf } from './paths.ts';

/** Folders that tools install or cache into, at any depth. Their env files and databases are the tools' own. */
const TOOL_FOLDERS = new Set(
  `node_modules bower_components .pnpm-store .npm .venv venv .tox .nox .eggs __pycache__ .pytest_cache .mypy_cache
  .ruff_cache .hypothesis .ipynb_checkpoints htmlcov .cache .parcel-cache .sass-cache .turbo .nx .next .nuxt .output
  .svelte-kit .astro .angular .docusaurus .expo .vite .swc .gradle .dart_tool .nyc_output`.split(/\s+/),
);

const TOOL_PATHS =
  /(^|\/)(tmp\/(cache|pids|sockets)|vendor\/bundle|\.yarn\/(cache|unplugged)|\.husky\/_|[^/]+\.egg-info)$/;

/** Builds write to these, and so do people. */
const OUTPUT_PATHS =
  /(^|\/)(dist|dist-ssr|_?build|out|obj|target|_site|storybook-static|coverage|test-results|playwright-report|public\/(assets|packs))$/;

const CACHE_FILES =
  /(\.(log|pid|py[co]|o|class|tsbuildinfo|swp)|-shm|(^|\/)(\.DS_Store|Thumbs\.db|\.(eslint|stylelint)cache|\.coverage|next-env\.d\.ts|\.yarn\/install-state\.gz))$/;

const ENV_OR_DATABASE = /(^|\/)(\.env|\.dev\.vars)[^/]*$|\.env$|\.(sqlite3?|db|duckdb)([-.]wal)?$/i;

const isToolFolder = (folder: string) =>
  TOOL_FOLDERS.has(folder.slice(folder.lastIndexOf('/') + 1)) || TOOL_PATHS.test(folder);

/** The folders above a file, or a folder and those above it. */
const foldersOf = (path: string) => parentsOf(path.endsWith('/') ? `${path}x` : path);

/**
 * Whether a path is a cache, a log or build output, and so no work. A folder's path ends with a slash, and it is one
 * only if nothing in it can be work. `sources` are folders that only have the name of a cache.
 */
export function isCache(path: string, sources: ReadonlySet<string> = new Set()): boolean {
  const folders = foldersOf(path).filter((folder) => !sources.has(folder));
  if (folders.some(isToolFolder) || CACHE_FILES.test(path)) return true;
  if (path.endsWith('/') || ENV_OR_DATABASE.test(path)) return false;
  return folders.some((folder) => OUTPUT_PATHS.test(folder));
}

type Git = (args: string[], input: Buffer) => Promise<{ code: number | null; stdout: Buffer }>;

/** The folders of these paths that have the name of a cache, but that git does not ignore. Without git, names decide. */
export async function sourceFolders(paths: string[], git: Git): Promise<Set<string>> {
  const folders = [...new Set(paths.flatMap(foldersOf))].filter(
    (folder) => isToolFolder(folder) || OUTPUT_PATHS.test(folder),
  );
  if (folders.length === 0) return new Set();
  // Asking for a file in it also finds `dist/*`, and a folder that ignores itself.
  const anyFile = (folder: string) => `./${folder}/any-file`;
  const { code, stdout } = await git(
    ['--no-literal-pathspecs', 'check-ignore', '--no-index', '--stdin', '-z'],
    Buffer.from(folders.map((folder) => `${anyFile(folder)}\0`).join('')),
  );
  const ignored = new Set(stdout.toString().split('\0'));
  return new Set(code === 0 || code === 1 ? folders.filter((folder) => !ignored.has(anyFile(folder))) : []);
}
