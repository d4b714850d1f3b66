import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { parentsOf } from '../common/paths.ts';
import { SKIPPED_FOLDERS } from '../common/skippedFolders.ts';
import { tryGit } from '../repository/host.ts';
import { parseJsonFile } from './jsonFile.ts';
import { readProjectText } from './projectFile.ts';
import { readYamlFile } from './yamlFile.ts';

/** A project's folders by their path from its root, '' being the root, each with the names in it. Shallow ones first. */
export type Layout = Map<string, Set<string>>;

/** Folders past this many, the deepest, are not looked into. */
const MAX_FOLDERS = 20_000;
const READ_AT_ONCE = 64;
const isSource = (name: string) => !name.startsWith('.') && !SKIPPED_FOLDERS.detectingSettings.includes(name);

/** Reads names only and follows no link, so it is safe on a folder that a sandbox has had. */
export async function scanLayout(root: string, hidden: string[] = []): Promise<Layout> {
  const layout: Layout = new Map();
  const paths = [''];
  while (layout.size < Math.min(paths.length, MAX_FOLDERS)) {
    const batch = paths.slice(layout.size, layout.size + READ_AT_ONCE);
    const lists = await Promise.all(
      batch.map((folder) => readdir(path.join(root, folder), { withFileTypes: true }).catch(() => [])),
    );
    for (const [index, folder] of batch.entries()) {
      const entries = lists[index] ?? [];
      const names = new Set(entries.map(({ name }) => name));
      layout.set(folder, names);
      if (folder && names.has('pyvenv.cfg')) continue;
      for (const entry of entries) {
        const below = path.posix.join(folder, entry.name);
        // A name that is not UTF-8 cannot be found again by its text.
        const usable = entry.isDirectory() && !entry.name.includes('\ufffd');
        if (usable && isSource(entry.name) && !hidden.includes(path.join(root, below))) paths.push(below);
      }
    }
  }
  return layout;
}

/** What git ignores in a project. A folder that is ignored whole is listed as `name/`. */
export async function listIgnored(project: string): Promise<Set<string>> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  // With no git or no repository, nothing is ignored.
  const listed = await tryGit(project, args).catch(() => null);
  return new Set(listed?.stdout.toString().split('\0'));
}

/** Leaves out the folders that git ignores, such as build output, which a private clone does not have. */
export async function withoutIgnored(project: string, layout: Layout): Promise<Layout> {
  const ignored = await listIgnored(project);
  return new Map(
    [...layout].filter(([folder]) => ![folder, ...parentsOf(folder)].some((each) => ignored.has(`${each}/`))),
  );
}

export const depthOf = (folder: string): number => (folder ? folder.split('/').length : 0);

const NOT_AN_APP =
  /(^|\/)(tests?|__tests__|e2e|fixtures|examples?|samples?|templates?|docs?|third_party)(\/|$)/i;

/** The folders near the top that hold one of these files and are the project's own code. */
export const foldersWith = (layout: Layout, names: string[], depth = 2): string[] =>
  [...layout]
    .filter(
      ([folder, has]) =>
        depthOf(folder) <= depth && !NOT_AN_APP.test(folder) && names.some((name) => has.has(name)),
    )
    .map(([folder]) => folder);

/** Of folders that lie inside one another, the outer ones. */
export const outermost = (paths: string[]): string[] =>
  paths.filter(
    (folder) => !paths.some((other) => other !== folder && (other === '' || folder.startsWith(`${other}/`))),
  );

export const PYTHON_FILES = ['pyproject.toml', 'requirements.txt', 'uv.lock', 'Pipfile', 'manage.py'];

/** Matching takes time that grows with a power of the number of wildcards. */
const patterns = z
  .array(
    z
      .string()
      .max(200)
      .regex(/^([^*{(]*[*{(]){0,6}[^*{(]*$/, 'This pattern has too many wildcards.'),
  )
  .max(1000);
const listed = z.object({ packages: patterns.nullish() });

/** The packages of the npm, pnpm, Yarn or Bun workspace whose root is `top`. */
export async function workspacePackages(root: string, layout: Layout, top: string): Promise<string[]> {
  const file = path.posix.join(top, 'package.json');
  const { workspaces } = parseJsonFile(
    file,
    (await readProjectText(root, file)) ?? '',
    z.object({ workspaces: z.union([patterns, listed]).optional() }),
  );
  const pnpm = await readYamlFile(root, path.posix.join(top, 'pnpm-workspace.yaml'), listed);
  const globs = pnpm?.packages ?? (Array.isArray(workspaces) ? workspaces : workspaces?.packages) ?? [];
  const matches = (folder: string, glob: string) =>
    path.posix.matchesGlob(`${folder}/package.json`, path.posix.join(top, glob, 'package.json'));
  return [...layout]
    .filter(([folder, names]) => folder !== top && names.has('package.json'))
    .map(([folder]) => folder)
    .filter(
      (folder) =>
        globs.some((glob) => !glob.startsWith('!') && matches(folder, glob)) &&
        !globs.some((glob) => glob.startsWith('!') && matches(folder, glob.slice(1))),
    );
}

export const NODE_LOCKFILES = [
  'pnpm-lock.yaml',
  'yarn.lock',
  'bun.lock',
  'bun.lockb',
  'package-lock.json',
  'npm-shrinkwrap.json',
];

/** The folders in which a package manager is run, each with the packages that this installs too. */
export async function nodeProjects(root: string, layout: Layout): Promise<Map<string, string[]>> {
  const projects = new Map<string, string[]>();
  for (const folder of foldersWith(layout, ['package.json'])) {
    if ([...projects.values()].some((members) => members.includes(folder))) continue;
    const locked = NODE_LOCKFILES.some((name) => layout.get(folder)?.has(name));
    if (depthOf(folder) <= 1 || locked || !projects.has(''))
      projects.set(folder, await workspacePackages(root, layout, folder));
  }
  return projects;
}
