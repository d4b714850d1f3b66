import { existsSync } from 'node:fs';
import { appendFile, lstat, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { TOOLS, WORKSPACE } from '../protocol/layout.ts';
import type { Reads } from '../protocol/operations/setup.ts';
import { imageEnvironment } from './jobs.ts';
import type { Handlers } from './operation.ts';
import { watchReads } from './reads.ts';

/** Tools rename these folders, which an overlay refuses for folders of its lower layer. */
const TOOL_CACHES = ['.cache', '.vite', '.vite-temp', '.vitest', '.tmp'];

/** What is known of each path of the workspace: `/` for a folder, or else its kind and time of last change. */
type Survey = Map<string, string>;

const FOLDER = '/';

async function survey(skip: Set<string>, folder = '', found: Survey = new Map()): Promise<Survey> {
  found.set(folder, FOLDER);
  const entries = await readdir(path.join(WORKSPACE, folder), { withFileTypes: true }).catch(() => []);
  await Promise.all(
    entries.map(async (entry) => {
      const file = path.join(folder, entry.name);
      if (skip.has(file)) return;
      if (entry.isDirectory()) return survey(skip, file, found);
      // A name that is not UTF-8 cannot be looked up by its text; its being there still counts.
      const stats = await lstat(path.join(WORKSPACE, file)).catch(() => null);
      found.set(file, `${entry.isSymbolicLink() ? 'link' : 'file'} ${stats?.ctimeMs}`);
    }),
  );
  return found;
}

const GIT_HOOKS = '.git/hooks';

const surveyWithHooks = async (skip: Set<string>) => survey(skip, GIT_HOOKS, await survey(skip));

/** A guest sees one setup at most. */
let watching: { skip: Set<string>; before: Survey; endWatch(): Promise<Reads | null> } | undefined;

function watched() {
  if (!watching) throw new Error('No setup is being watched.');
  return watching;
}

export const setupHandlers = {
  // pnpm would put its store on the workspace's file system. Up to version 10 it shares its variables
  // with npm, which warns of any that it does not know; so it is told in a file of its own.
  async 'setup.prepare'({ home = imageEnvironment().HOME ?? '/' }) {
    const folder = path.join(home, '.config/pnpm');
    await mkdir(folder, { recursive: true });
    await appendFile(`${folder}/rc`, `\nstore-dir=${TOOLS}/pnpm/store\n`);
  },

  async 'setup.watch'({ skip: folders }) {
    const skip = new Set(['.git', ...folders]);
    const before = await surveyWithHooks(skip);
    const all = [...before].flatMap(([file, state]) =>
      state === FOLDER && file !== GIT_HOOKS ? [file] : [],
    );
    watching = { skip, before, endWatch: await watchReads(all) };
  },

  async 'setup.reads'() {
    const { before, endWatch } = watched();
    const reads = await endWatch();
    const links = [...before].flatMap(([file, state]) => (state.startsWith('link') ? [file] : []));
    return reads && { ...reads, files: reads.files.filter((file) => before.has(file)), links };
  },

  async 'setup.writes'({ hooksPath = GIT_HOOKS }) {
    const { skip, before } = watched();
    const after = await surveyWithHooks(skip);
    const hookFolders = [GIT_HOOKS, path.join(hooksPath, '.')];
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (file) => before.get(file) !== after.get(file),
    );
    const isFolder = (file: string) => after.get(file) === FOLDER;
    const isHook = (file: string) =>
      after.has(file) &&
      hookFolders.some(
        (hooks) => file.startsWith(`${hooks}/`) || (isFolder(file) && `${hooks}/`.startsWith(`${file}/`)),
      );
    const hooks = changed.filter((file) => isHook(file) && !isFolder(file));
    return {
      hooks,
      rewritten: hooks.filter((file) => before.has(file) && !file.startsWith('.git/')),
      elsewhere: !changed.every(isHook),
    };
  },

  async 'setup.dropCaches'({ folders }) {
    for (const folder of folders) {
      for (const cache of TOOL_CACHES)
        await rm(path.join(WORKSPACE, folder, cache), { recursive: true, force: true });
      // Before Python 3.13 a virtualenv does not tell git to ignore it.
      if (existsSync(path.join(WORKSPACE, folder, 'pyvenv.cfg')))
        await writeFile(path.join(WORKSPACE, folder, '.gitignore'), '*\n');
    }
  },
} satisfies Partial<Handlers>;
