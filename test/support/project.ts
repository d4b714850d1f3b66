import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll } from 'vitest';

export const ROOT = path.resolve(import.meta.dirname, '../..');

let scratch: string | undefined;
// Registered on import, so it runs after the test file's own hooks.
afterAll(() => scratch && rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

/** A new folder that goes when the test file ends. */
export function tempFolder(name = 'folder') {
  scratch ??= realpathSync(mkdtempSync(path.join(tmpdir(), 'berth-test-')));
  const folder = path.join(mkdtempSync(path.join(scratch, 't')), name);
  mkdirSync(folder);
  return folder;
}

/** An object is written as JSON. */
export function writeFiles(folder, files) {
  for (const [name, contents] of Object.entries(files)) {
    const file = path.join(folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(
      file,
      typeof contents === 'string' || contents instanceof Uint8Array
        ? contents
        : JSON.stringify(contents, null, 2),
    );
  }
}

export const git = (folder, ...args) =>
  execFileSync('git', ['-C', folder, '-c', 'protocol.file.allow=always', ...args], {
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

export function commitAll(folder, message = 'Change') {
  git(folder, 'add', '--all');
  git(folder, 'commit', '--quiet', '--allow-empty', '--message', message);
  return git(folder, 'rev-parse', 'HEAD');
}

/** A project folder with these files, on top of a fixture's if one is named, committed unless `repository` is false. */
export function makeProject(
  files = { 'README.md': '# Test\n' },
  { name = 'project', repository = true, fixture = '' } = {},
) {
  const folder = tempFolder(name);
  if (fixture) cpSync(path.join(ROOT, 'test/fixtures', fixture), folder, { recursive: true });
  writeFiles(folder, files);
  if (repository) {
    git(folder, 'init', '--quiet', '--initial-branch=main');
    git(folder, 'config', 'user.name', 'Test');
    git(folder, 'config', 'user.email', 'test@localhost');
    commitAll(folder, 'Start');
  }
  return folder;
}
