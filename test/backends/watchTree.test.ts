import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { watchTree } from '../../src-main/backends/podman/watchTree.ts';
import { LocalWorkspaces } from '../../src-main/backends/podman/workspaces.ts';
import { tempFolder, writeFiles } from '../support/project.ts';

test('a file is still watched after an editor has replaced it, and so is a new folder', async () => {
  const root = tempFolder();
  writeFiles(root, { 'src/a.js': '', 'skipped/b.js': '' });
  const ending = new AbortController();
  onTestFinished(() => ending.abort());
  const seen = [];
  const skips = (name) => name.startsWith('skipped');
  watchTree(root, { signal: ending.signal, skips, changed: (name) => seen.push(name) });
  const tells = async (name, change) => {
    seen.length = 0;
    change(path.join(root, name));
    await expect.poll(() => seen).toContain(name);
  };
  const replace = (file) => {
    writeFileSync(`${file}~`, 'new');
    renameSync(`${file}~`, file);
  };
  for (const change of [replace, replace, (file) => writeFileSync(file, 'in place')])
    await tells('src/a.js', change);
  await tells('lib', mkdirSync);
  writeFileSync(path.join(root, 'skipped/b.js'), 'unseen');
  await tells('lib/c.js', replace);
  expect(seen).not.toContain('skipped/b.js');
});

test('where a machine hears nothing of edits on the host, the host tells of them at any depth', async () => {
  vi.stubEnv('BERTH_FILE_EVENTS', '1');
  const [folder, onChange, done] = [tempFolder(), vi.fn(), new AbortController()];
  onTestFinished(() => {
    done.abort();
    vi.unstubAllEnvs();
  });
  mkdirSync(path.join(folder, 'a/b'), { recursive: true });
  new LocalWorkspaces({}).watch({ workspace: { path: folder } }, onChange, done.signal);
  writeFiles(folder, { 'a/b/c': '' });
  await expect.poll(() => onChange.mock.calls).toContainEqual([{ names: true }]);
});
