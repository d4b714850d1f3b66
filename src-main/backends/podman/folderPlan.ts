import path from 'node:path';
import { BerthError } from '../../common/errors.ts';
import { parentsOf } from '../../common/paths.ts';
import type { Session } from '../../model/session.ts';
import { usesPlugAndPlay } from '../../projects/detect/packageManager.ts';
import {
  foldersWith,
  type Layout,
  nodeProjects,
  outermost,
  PYTHON_FILES,
  scanLayout,
  withoutIgnored,
} from '../../projects/layout.ts';
import type { Home } from '../../store/home.ts';

/** Each is a mount and up to three volumes. */
const MAX_PRIVATE_FOLDERS = 500;

/** What each tool builds into, by the file that shows its use. */
const BUILD_CACHES: [RegExp, string[]][] = [
  [/^next\.config\./, ['.next']],
  [/^nuxt\.config\./, ['.nuxt', '.output']],
  [/^svelte\.config\./, ['.svelte-kit']],
  [/^astro\.config\./, ['.astro']],
  [/^angular\.json$/, ['.angular']],
  [/^turbo\.jsonc?$/, ['.turbo']],
  [/^nx\.json$/, ['.nx']],
  [/^\.parcelrc$/, ['.parcel-cache']],
];

export interface FolderPlan {
  /** The folders whose manifests decide what setup installs. */
  packages: string[];
  /** What setup installs into. These are sealed. */
  dependencies: string[];
  /** In place only: the host's other installs, and what is built from the source. Never shared. */
  caches: string[];
}

/** All Node packages, and those of them that must have no node_modules. */
async function nodePackages(root: string, layout: Layout): Promise<{ node: string[]; bare: string[] }> {
  // A broken manifest is for setup to complain about.
  const projects = await nodeProjects(root, layout).catch(() => null);
  if (!projects) return { node: foldersWith(layout, ['package.json']), bare: [] };
  const bare: string[] = [];
  for (const [folder, members] of projects)
    if (await usesPlugAndPlay({ root, layout, notes: [] }, folder)) bare.push(folder, ...members);
  return { node: [...projects].flat(2), bare };
}

/** Decides which folders of a workspace are the session's own. */
export async function planFolders(
  home: Home,
  { workspace, settings }: Pick<Session, 'workspace' | 'settings'>,
): Promise<FolderPlan> {
  const whole = await scanLayout(workspace.path, [home.data, home.runtime]);
  // The same dependencies either way, so that a session in place and a clone share a seal. Host git stays out of a clone.
  const layout = workspace.kind === 'in-place' ? await withoutIgnored(workspace.path, whole) : whole;
  const { node, bare } = await nodePackages(workspace.path, layout);
  const python = outermost(foldersWith(layout, PYTHON_FILES));
  const { join } = path.posix;
  const dependencies = [
    ...node.filter((folder) => !bare.includes(folder)).map((folder) => join(folder, 'node_modules')),
    ...python.map((folder) => join(folder, '.venv')),
    ...settings.private.map((folder) => join(folder, '.')),
  ];
  const caches: string[] = [];
  if (workspace.kind === 'in-place') {
    for (const [folder, names] of whole) {
      if (folder && names.has('pyvenv.cfg')) caches.push(folder);
      for (const name of ['.venv', '.tox', ...(bare.includes(folder) ? [] : ['node_modules'])])
        if (names.has(name)) caches.push(join(folder, name));
      const isPackage = node.includes(folder);
      for (const [marker, folders] of BUILD_CACHES) {
        const used = isPackage && [...names].some((name) => marker.test(name));
        caches.push(...folders.filter((name) => used || names.has(name)).map((name) => join(folder, name)));
      }
    }
    // Next.js needs no configuration file.
    for (const folder of node) {
      const pages = ['', 'src'].flatMap((top) => ['app', 'pages'].map((name) => join(folder, top, name)));
      if (pages.some((each) => layout.has(each))) caches.push(join(folder, '.next'));
    }
    caches.push(...outermost(foldersWith(layout, ['Cargo.toml'])).map((folder) => join(folder, 'target')));
  }
  const all = new Set([...dependencies, ...caches]);
  if (all.size > MAX_PRIVATE_FOLDERS) {
    throw new BerthError(
      'project',
      `The project has more than ${MAX_PRIVATE_FOLDERS} dependency and build folders.`,
      {
        fix: 'Open a smaller folder of it.',
      },
    );
  }
  const distinct = (paths: string[]) =>
    [...new Set(paths)].filter((folder) => !parentsOf(folder).some((parent) => all.has(parent))).sort();
  const others = foldersWith(
    layout,
    ['go.mod', 'Cargo.toml', 'Gemfile', 'composer.json', ...PYTHON_FILES],
    3,
  );
  // Where patches and split requirements are usually kept.
  const parts = ['patches', ...python.map((folder) => join(folder, 'requirements'))].filter((folder) =>
    layout.has(folder),
  );
  return {
    packages: [...new Set(['', ...node, ...others, ...parts])].sort(),
    dependencies: distinct(dependencies),
    caches: distinct(caches).filter((folder) => !dependencies.includes(folder)),
  };
}
