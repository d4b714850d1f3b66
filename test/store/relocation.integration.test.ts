import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { Berth, podman } from '../support/berth.ts';
import { NO_MODEL, rowsOf } from '../support/chat.ts';
import { writeFiles } from '../support/project.ts';
import { unpackRelease } from '../support/release.ts';

const NOTHING = { containers: [], volumes: [], networks: [], images: [] };
/** A file of the workspace, one of a private folder, one of the container, and the companion's data. */
const LAYERS = 'cat index.html node_modules/own /opt/own; curl -s localhost:5000';
const open = (home) => new Berth({ ...NO_MODEL, home }).start();
const lines = async (berth, id, script) => (await berth.sh(id, script)).split('\n');
const sorted = (resources) => Object.values(resources).flat().sort();

/** Other test files open the same recording, and would want the same ports of this computer. */
async function unpack() {
  const old = await unpackRelease('0.1.0');
  const db = new Sqlite(path.join(old.home, 'berth.db'));
  db.exec('DELETE FROM ports');
  db.close();
  return old;
}

/** What the recording leaves out, in the order in which the release made them. */
function addLockAndRuntime(home) {
  writeFiles(home, { 'lease/lock': '' });
  const db = new Sqlite(path.join(home, 'berth.db'));
  const volume = db
    .prepare("SELECT value ->> '$' FROM preferences WHERE key LIKE 'runtime-volume/%'")
    .pluck()
    .get();
  db.close();
  podman('volume', 'create', `--label=dev.berth.home=${home}`, '--label=dev.berth.role=runtime', volume);
}

test('a data folder of 0.1.0 that is moved works whole, and so does a copy of it beside the running original', async () => {
  const old = await unpack();
  addLockAndRuntime(old.home);
  const id = old.clone;
  const [moved, copied] = [`${old.home}-moved`, `${old.home}-copy`];
  renameSync(old.home, moved);
  chmodSync(moved, 0o755);
  await using original = await open(moved);
  expect(statSync(moved).mode & 0o777).toBe(0o700);
  await original.api.sandbox.start.mutate({ id });
  expect(await lines(original, id, LAYERS)).toEqual(['late', 'late', 'late', '/early/late']);
  expect((await original.api.share.get.query({ id })).link).toMatchObject({ url: old.link.href });
  expect(new Berth({ home: old.home }).resources()).toEqual(NOTHING);
  await original.sh(id, 'rm node_modules/generated');

  execFileSync('cp', ['-a', moved, copied]);
  const before = sorted(original.resources());
  await using copy = new Berth({ ...NO_MODEL, home: copied });
  // Its lease folder has the address of the original, which is running.
  await copy.start();
  expect(copy.address.pid).toBe(copy.process.pid);
  expect((await copy.cli(['resume', id])).code).toBe(0);
  expect(await lines(copy, id, `test ! -e node_modules/generated && ${LAYERS}`)).toEqual([
    'late',
    'late',
    'late',
    '/early/late',
  ]);
  expect((await rowsOf(copy, id)).map(({ text }) => text)).toContain('I wrote agent.txt.');
  expect((await copy.session(id)).ports).not.toEqual((await original.session(id)).ports);
  expect((await copy.api.share.get.query({ id })).link).toBeNull();

  await copy.sh(id, 'echo copy | tee index.html node_modules/own > /opt/own; curl -s localhost:5000/copy');
  const mine = await lines(copy, id, LAYERS);
  const checkpoint = await copy.api.checkpoints.take.mutate({ id });
  expect((await copy.cli(['rewind', id, old.checkpoint])).code).toBe(0);
  expect(await lines(copy, id, LAYERS)).toEqual(['early', 'early', 'early', '/early']);
  const { workspace } = await original.session(id);
  expect(workspace).toBe(path.join(moved, 'sessions', id, 'workspace'));
  expect(readFileSync(path.join(workspace, 'index.html'), 'utf8')).toBe('late\n');
  await copy.api.sessions.remove.mutate({ id: old.inPlace, force: true });
  await copy.api.storage.free.mutate();
  expect(sorted(original.resources())).toEqual(before);
  expect(await lines(original, id, LAYERS)).toEqual(['late', 'late', 'late', '/early/late']);

  await original.removeSessions();
  expect((await copy.cli(['rewind', id, checkpoint.id])).code).toBe(0);
  expect(await lines(copy, id, LAYERS)).toEqual(mine);
  expect(
    await lines(copy, id, 'test ! -e node_modules/generated && cat node_modules/runs /opt/setup'),
  ).toEqual(['run', 'sealed']);
}, 240_000);

test('a new data folder at the old path leaves what a moved one has not fetched yet', async () => {
  const old = await unpack();
  const left = new Berth({ home: old.home }).resources();
  renameSync(old.home, `${old.home}-moved`);
  mkdirSync(old.home);
  await using successor = await open(old.home);
  await successor.api.app.engine.query();
  await successor.restart();
  await successor.api.app.engine.query();
  expect(sorted(successor.resources())).toEqual(sorted(left));

  await using moved = await open(`${old.home}-moved`);
  await moved.api.app.engine.query();
  await successor.api.storage.free.mutate();
  expect(successor.resources()).toEqual(NOTHING);
  await moved.api.sandbox.start.mutate({ id: old.clone });
  expect(await lines(moved, old.clone, LAYERS)).toEqual(['late', 'late', 'late', '/early/late']);
}, 240_000);
